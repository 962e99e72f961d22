"""A visitor who sends what a browser sends and draws nothing, at a small part of a browser's cost."""

from contextlib import contextmanager
from urllib.request import urlopen

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class Visitor:
    def __init__(self, socket):
        self.socket, self.request, self.timer = socket, BackMsg(), None
        self.request.rerun_script.page_name = "explore"
        self.request.rerun_script.query_string = "sample=airline"

    def rerun(self, fragment=""):
        """The elements of the answer, once it is complete."""
        self.request.rerun_script.fragment_id = fragment
        self.socket.send(self.request.SerializeToString())
        elements = []
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=120))
            kind = message.WhichOneof("type")
            if kind == "delta":
                elements.append(message.delta.new_element)
            elif kind == "auto_rerun":
                self.timer = message.auto_rerun
            elif kind == "page_info_changed":
                self.request.rerun_script.query_string = message.page_info_changed.query_string
            elif kind == "script_finished" and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return elements

    def start_search(self, budget):
        elements, states = self.rerun(), self.request.rerun_script.widget_states.widgets
        states.add(id=next(e.number_input.id for e in elements if e.number_input.label == "Evaluations"))
        states[0].double_value = budget
        states.add(id=next(e.button.id for e in elements if e.button.label == "Start"), trigger_value=True)
        self.rerun()
        del states[1]


@contextmanager
def searching_visitor(url, budget):
    with urlopen(url) as response:
        cookie = response.headers.get("set-cookie", "").partition(";")[0]
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    with connect(address, origin=url, additional_headers={"Cookie": cookie}, max_size=None) as socket:
        visitor = Visitor(socket)
        visitor.start_search(budget)
        yield visitor
