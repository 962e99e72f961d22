"""The reading options reach the page, which speaks of them by its own labels."""

from apptests import control

LOG = "\n".join(
    ["sprzedaż,sklep", *(f"2021-03-{day:02} 1{sale}:00,Łódź" for day in range(1, 15) for sale in range(day % 4))]
)


def test_a_log_in_a_named_encoding_is_counted(open_app, plain):
    app = open_app("explore", source="Upload")
    app.file_uploader[0].set_value(("log.csv", LOG.encode("cp1250"), "text/csv")).run()
    assert "“Encoding” cp1250" in plain(app.error) and "--" not in plain(app.error)
    for label, value in (("Encoding", "cp1250"), ("One row each", "day"), ("Combine by", "count")):
        control(app.selectbox, label).set_value(value).run()
    assert not app.error and not app.exception
    assert control(app.multiselect, "Inputs").value == ["sprzedaż"]
    assert "21 rows were counted by day" in plain(app.markdown)
