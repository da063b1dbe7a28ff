"""The interactive map, as a figure and in a real browser."""

import html
import os
import re
import shutil
import sys
import types

import numpy as np
import pandas as pd
import pytest
from graph_tool import Graph, collection
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import gt_backbone as gb
from gt_backbone.cli import main

ODD = "<b>x</b></script> &amp; $a$ %{x}"


@pytest.fixture(scope="module")
def novel():
    g = Graph(collection.data["lesmis"])
    g.vp.name = g.vp.label
    g.vp.name[11] = ODD
    g.vp.kind = g.new_vp("string", vals=[ODD if index % 2 else "even" for index in range(77)])
    return gb.embed(g, rng=1)


def captions(figure):
    return {text.split("<br>")[0]: text for trace in figure.data for text in np.ravel(trace.hovertext) if text}


def test_each_vertex_is_at_its_place_with_its_caption(novel):
    figure = gb.plot.interactive(novel, color="kind", hover=["spread", pd.Series({"Myriel": 1234567}, name="age")])
    places = dict(zip(novel.network.names, novel.layout().get_2d_array([0, 1]).T * [1, -1], strict=True))
    for trace in figure.data[2:]:
        for x, y, text in zip(trace.x, trace.y, trace.hovertext, strict=True):
            assert (x, y) == pytest.approx(places.pop(html.unescape(text.split("<br>")[0])), abs=1e-6)
            assert f"kind: {trace.name}" in text
    assert max(figure.data[2].marker.size) == figure.data[2].marker.size[-1] > 2 * min(figure.data[2].marker.size)
    assert not places and "age" not in captions(figure)["Napoleon"]
    spread = f"{novel.spread[0]:.4g}"
    assert captions(figure)["Myriel"] == f"Myriel<br>degree: 10<br>kind: even<br>spread: {spread}<br>age: 1234567"


def test_numbers_get_a_colour_bar_and_links_a_trace(novel):
    figure = gb.plot.interactive(novel, color=np.r_[np.nan, np.arange(1, 77) + 0.5], edges=True)
    links, unknown, known = figure.data[2:]
    assert links.name == "links" and np.isnan(links.x).sum() >= 254 and len(unknown.x) == 1
    values = [float(text.rpartition(" ")[2]) for text in known.hovertext]
    assert np.interp(known.marker.color, (0, 1), (1.5, 76.5)) == pytest.approx(values, abs=1e-4)
    bar = known.marker.colorbar
    assert np.interp(bar.tickvals, (0, 1), (1.5, 76.5)) == pytest.approx(list(map(float, bar.ticktext)))


def test_a_notebook_gets_the_whole_page(novel, monkeypatch):
    shown = []
    display = types.SimpleNamespace(display=lambda bundle, raw: shown.append(bundle["text/html"]))
    figure = gb.plot.interactive(novel)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    figure._ipython_display_()
    page = html.unescape(re.fullmatch(r'<iframe srcdoc="([^"]*)"[^<]*</iframe>', shown[0])[1])
    assert "Find a vertex" in page and "Myriel" in page and len(page) > 1e6


def test_the_command_writes_a_page(save, tmp_path):
    edges, labels = (
        save("source,target\na,b\nb,c\nc,a\nc,d\n"),
        save("name,kind\na,oak\nb,oak\nc,elm\nd,elm\n", "l.csv"),
    )
    assert main(["embed", str(edges), "--labels", str(labels), "--n-maps", "2", "-o", str(tmp_path / "map.html")]) == 0
    page = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert '"name":"elm"' in page and "uncertainty: " in page and "Find a vertex" in page


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.skip("Chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    flags = "headless window-size=1100,700 disable-background-networking disable-component-update"
    for flag in f"{flags} enable-unsafe-swiftshader{' no-sandbox' * (os.geteuid() == 0)}".split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        yield browser


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)"
    return WebDriverWait(browser, 30, 0.05).until(lambda _: browser.execute_script(script, selector))


def on_plot(browser, expression):
    return browser.execute_script(f"const plot = document.querySelector('.js-plotly-plot'); return {expression}")


def hover_in_the_middle(browser):
    area = browser.find_element("css selector", ".nsewdrag")
    webdriver.ActionChains(browser).move_to_element_with_offset(area, 1, 0).move_to_element(area).perform()
    return texts(browser, ".hovertext .line")


def test_exploring_in_a_browser(novel, browser, tmp_path):
    gb.plot.interactive(novel, color="kind", edges=True).write_html(tmp_path / "map.html")
    browser.get((tmp_path / "map.html").as_uri())
    assert texts(browser, ".legendtext") == ["links", ODD, "even"]
    assert not browser.execute_script("return performance.getEntriesByType('resource')")
    wait = WebDriverWait(browser, 30, 0.05).until

    browser.find_elements("css selector", ".legendtoggle")[1].click()
    wait(lambda _: len(browser.find_elements("css selector", ".scatterlayer .point")) == 39)
    box = browser.find_element("css selector", "input")
    box.send_keys("</SCRIPT> &amp\n")
    assert texts(browser, ".annotation-text .line")[0] == ODD
    assert hover_in_the_middle(browser) == [ODD, "degree: 36", f"kind: {ODD}"]

    before = np.ptp(on_plot(browser, "plot.layout.xaxis.range"))
    origin = webdriver.common.actions.wheel_input.ScrollOrigin.from_viewport(300, 300)
    webdriver.ActionChains(browser).scroll_from_origin(origin, 0, -200).perform()
    wait(lambda _: np.ptp(on_plot(browser, "plot.layout.xaxis.range")) < 0.95 * before < 2)

    box.clear()
    box.send_keys("thenardier\n")
    wait(lambda _: texts(browser, ".annotation-text .line")[0] == "Thenardier")
    box.send_keys("\n")
    wait(lambda _: texts(browser, ".annotation-text .line")[0] == "MmeThenardier")
    assert texts(browser, "output") == ["2 of 2"]


def test_a_large_map_in_a_browser(browser, tmp_path):
    figure = gb.plot.interactive(gb.Embedding.from_coordinates(gb.generate_sd(6000, rng=1)))
    assert {trace.type for trace in figure.data} == {"scattergl"}
    figure.write_html(tmp_path / "map.html")
    browser.get((tmp_path / "map.html").as_uri())
    WebDriverWait(browser, 30).until(lambda _: browser.find_element("css selector", "input")).send_keys("123\n")
    assert texts(browser, ".annotation-text .line")[0] == "123"
    assert hover_in_the_middle(browser)[0] == "123"
