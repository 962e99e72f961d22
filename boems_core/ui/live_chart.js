// The browser's half of live_chart.py, which puts TEMPLATES in front of this text.
// Streamlit calls the default export again whenever the figure or the theme changes.

const NARROW = 700;
const GRIP = 24; // how near to a handle a drag must begin, in pixels

function loadPlotly(url) {
  window.boemsPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      window.boemsPlotly = undefined;
      reject(new Error("The charts could not be loaded. Reload the page."));
    };
    document.head.append(script);
  });
  return window.boemsPlotly;
}

function templateFor(element) {
  const [red, green, blue] = getComputedStyle(element).color.match(/[\d.]+/g).map(Number);
  return red + green + blue > 384 ? TEMPLATES.dark : TEMPLATES.light;
}

class Chart {
  constructor(Plotly, element) {
    Object.assign(this, { Plotly, element, zoom: {}, resets: 0 });
    this.resizing = new ResizeObserver(() => this.draw());
    this.resizing.observe(element);
    element.closest("details")?.addEventListener("toggle", () => this.draw());
  }

  update({ data, setTriggerValue }) {
    if (data.view !== this.data?.view) this.zoom = {};
    this.data = data;
    this.report = (click) => setTriggerValue("click", click);
    this.draw();
  }

  draw() {
    const { element, data, Plotly } = this;
    clearTimeout(this.postponed);
    if (element._dragging || this.held) {
      this.postponed = setTimeout(() => this.draw(), 100); // redrawing would cancel the drag
      return;
    }
    const width = element.clientWidth;
    if (!width || element.closest("details:not([open])")) return; // hidden, or no longer on the page
    const template = templateFor(element);
    const wanted = [data.figure, data.view, data.height, data.clicks, template, width, this.resets];
    if (wanted.every((value, index) => value === this.drawn?.[index])) return;

    const figure = JSON.parse(data.figure);
    const layout = { ...figure.layout, template, width, height: data.height };
    layout.paper_bgcolor = layout.plot_bgcolor = getComputedStyle(element).backgroundColor;
    layout.uirevision = `${data.view}/${this.resets}`;
    layout.legend = { ...layout.legend, uirevision: `/${data.view}` };
    if (width < NARROW && layout.showlegend !== false && figure.data.some((trace) => trace.showlegend)) {
      // The toolbar gets a margin of its own, since the legend needs all of the top.
      layout.modebar = { orientation: "v" };
      layout.margin = { ...layout.margin, r: 32 };
    }
    if (data.clicks === "range") Object.assign(layout, { dragmode: "select", selectdirection: "h" });
    if (data.clicks === "handle") layout.dragmode = false;
    element.style.touchAction = data.clicks === "handle" ? "none" : "";
    layout.clickanywhere = data.clicks === "anywhere";
    // uirevision alone gives the zoom up as soon as the figure's own range changes.
    for (const [axis, range] of Object.entries(this.zoom)) {
      layout[axis] = { ...layout[axis], range: [...range], autorange: false };
    }
    Plotly.react(element, figure.data, layout, (this.config ??= this.configure()));
    if (!this.drawn) this.listen();
    this.drawn = wanted;
  }

  configure() {
    const { Icons, downloadImage } = this.Plotly;
    const save = (format, scale) => () => downloadImage(this.element, { format, scale, filename: this.data.filename });
    return {
      displaylogo: false,
      showTips: false,
      doubleClick: false,
      modeBarButtons: [
        ["zoom2d", "pan2d"],
        [{ name: "Reset the view", icon: Icons.home, click: () => this.reset() }],
        [
          { name: "Download as PNG", icon: Icons.camera, click: save("png", 2) },
          { name: "Download as SVG", icon: Icons.disk, click: save("svg", 1) },
        ],
      ],
    };
  }

  listen() {
    const { element } = this;
    element.on("plotly_relayout", (changes) => {
      for (const change of Object.keys(changes)) {
        const axis = change.match(/^([xy]axis\d*)\.range/)?.[1];
        if (axis) this.zoom[axis] = [...element._fullLayout[axis].range];
      }
    });
    element.on("plotly_doubleclick", () => setTimeout(() => this.reset()));
    element.on("plotly_selected", (selection) => {
      if (!selection?.range) return;
      this.report({ x: selection.range.x });
      this.resets += 1; // which takes the selection's outline away, and leaves the zoom
      setTimeout(() => this.draw());
    });
    element.on("plotly_click", (event) => this.clicked(event));
    element.addEventListener("pointerdown", (event) => this.grab(event));
    element.addEventListener("pointermove", (event) => this.pull(event));
    element.addEventListener("lostpointercapture", () => this.drop());
  }

  grab(event) {
    const { data, _fullLayout: axes } = this.element;
    const trace = data.findIndex(({ meta }) => meta === "handle");
    const place = this.data.clicks === "handle" && this.placeOf(event);
    if (!place || trace < 0) return;
    const [[x], [y]] = [data[trace].x, data[trace].y];
    const apart = Math.hypot(axes.xaxis.d2p(x) - axes.xaxis.d2p(place.x), axes.yaxis.d2p(y) - axes.yaxis.d2p(place.y));
    if (apart > GRIP) return;
    this.held = { trace, y };
    this.element.setPointerCapture(event.pointerId);
    event.preventDefault(); // or Plotly would begin a drag of its own
  }

  pull({ clientY }) {
    if (!this.held) return;
    const { yaxis } = this.element._fullLayout;
    const down = clientY - this.element.getBoundingClientRect().top - yaxis._offset;
    this.held.y = yaxis.p2d(Math.min(Math.max(down, 0), yaxis._length));
    this.Plotly.restyle(this.element, { y: [[this.held.y]] }, [this.held.trace]);
  }

  drop() {
    if (this.held) this.report({ y: this.held.y });
    this.held = undefined;
  }

  reset() {
    this.zoom = {};
    this.resets += 1;
    this.draw();
  }

  clicked({ points, event }) {
    const near = points?.[0];
    const custom = near?.customdata;
    const click = near && {
      x: near.x,
      y: near.y,
      customdata: ArrayBuffer.isView(custom) ? [...custom] : custom,
    };
    if (this.data.clicks === "point" && click) this.report(click);
    if (this.data.clicks === "anywhere") {
      const place = this.placeOf(event);
      if (place) this.report({ ...click, ...place });
    }
  }

  placeOf({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    for (const { xaxis, yaxis } of Object.values(this.element._fullLayout._plots)) {
      const across = clientX - box.left - xaxis._offset;
      const down = clientY - box.top - yaxis._offset;
      if (across >= 0 && across <= xaxis._length && down >= 0 && down <= yaxis._length) {
        return { x: xaxis.p2d(across), y: yaxis.p2d(down) };
      }
    }
  }

  remove() {
    clearTimeout(this.postponed);
    this.resizing.disconnect();
    this.Plotly.purge(this.element);
  }
}

export default async function (component) {
  const Plotly = await loadPlotly(component.data.library);
  const parent = component.parentElement;
  if (!parent.chart) {
    const element = parent.appendChild(document.createElement("div"));
    element.style.color = "var(--st-text-color)";
    element.style.backgroundColor = "var(--st-background-color)";
    parent.chart = new Chart(Plotly, element);
  }
  parent.chart.update(component);
  // Also called for an update that a newer one overtook, when the chart must stay.
  return () => setTimeout(() => parent.isConnected || parent.chart.remove());
}
