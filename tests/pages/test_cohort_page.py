"""The cohort's tabs on My samples."""

from tests.page import show


def test_every_tab_shows_and_the_place_is_kept(stocked, cohort):
    app = show("samples", model="additive")
    calls = cohort.dependency.calls.head(30)

    def titles():
        assert not app.exception
        return " ".join(title.value for title in app.subheader).replace("\\", "")

    def upload(box, table):
        app.file_uploader[box].set_value([("mine.csv", table.to_csv().encode(), "text/csv")]).run()

    def open_tab(tab):
        app.segmented_control(key="pick_tab").set_value(tab).run()

    upload(0, cohort.expression.head(30))
    assert "vary most among 30 samples" in titles()
    upload(-1, calls["ITGAV"].map({1: "needy", 0: "calm"}).rename("arm"))
    open_tab("unusual")
    assert "Against the 29 other samples" in titles()
    open_tab("screen")
    upload(-1, calls.head(3))
    assert "its screen against its predictions" in titles()
    open_tab("groups")
    app.selectbox(key="pick_value").set_value("needy").run()
    assert "ITGAV by arm" in titles()
    assert "needy" not in str(app.query_params)
    app.query_params.clear()  # As the menu does.
    app.switch_page("../pages/targets.py").run()
    app.query_params.clear()
    app.switch_page("../pages/samples.py").run()
    assert "arm = needy" in titles()
