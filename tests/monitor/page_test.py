"""The page, in a real browser."""

import json
import signal
import subprocess
import unittest

from browser import Browser
from running import (AWKWARD_NAME, FLOWING, ROOT, MonitorTest, bars_across, eventually, free_port,
                     free_url, main_and_backup)

PICTURE = "document.querySelector('.tile[data-state=running] img')"


class Page(MonitorTest):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def wait_for_state(self, *states):
        self.page.wait_for(f"{json.dumps(states)}.includes(document.body.dataset.state)")

    def wait_for_texts(self, selector, texts):
        eventually(lambda: self.page.texts(selector) == texts,
                   lambda: f"{texts}, but {selector} has {self.page.texts(selector)}")

    def wait_for_moving_pictures(self):
        first = self.page.wait_for(f"{PICTURE}.naturalWidth > 0 && {PICTURE}.currentSrc")
        self.page.wait_for(f"{PICTURE}.complete && {PICTURE}.naturalWidth > 0 && "
                           f"{PICTURE}.currentSrc !== '{first}'")

    def test_shows_links_pictures_meters_and_latency(self):
        run = self.start(self.write(bars_across()))
        self.page.open(run.url)
        self.wait_for_state(*FLOWING)
        self.wait_for_moving_pictures()
        self.page.wait_for("/^tcp · [0-9.]+ Mb.s$/.test(document.querySelector('.rate').textContent)")
        self.page.wait_for("document.querySelector('.meter').getAttribute('aria-valuenow') > -30")
        self.page.wait_for("document.querySelector('.timely').getAttribute('d')")
        self.assertEqual(self.page.texts(".node .name"), ["bars", "check"])
        self.assertIn("of 30000.0 ms", self.page.texts(".figures span"))
        self.assertEqual(self.page.evaluate(
            "performance.getEntriesByType('resource').map((entry) => entry.name)"
            f".filter((url) => !url.startsWith('{run.url}'))"), [])

    def test_three_hops_show_the_stall_and_then_frames_again(self):
        subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=160x90:25:1",
                        "-c:v", "ffv1", self.directory / "clip.mov"], check=True)
        chain = json.loads((ROOT / "configs/three-hops.json").read_text())
        chain["nodes"]["clip"]["loop"] = True
        for link in chain["links"]:
            link["via"] = free_url()
        graph = self.write(chain)
        ingest = self.start(graph, "--host", "ingest")
        self.page.open(ingest.url)
        self.wait_for_state("waiting")
        self.start(graph, "--host", "relay")
        source = self.start(graph, "--host", "playout")
        self.wait_for_moving_pictures()

        source.kill()
        self.wait_for_state("stalled")
        self.wait_for_texts(".link .state", ["elsewhere", "stalled"])
        self.wait_for_texts(".notice", ["stalled"])
        self.page.wait_for("[...document.querySelectorAll('li.stalled')]"
                           ".some((event) => event.textContent.includes('silent'))")

        self.start(graph, "--host", "playout")
        self.wait_for_state(*FLOWING)
        self.wait_for_moving_pictures()

    def test_says_when_the_process_hangs_or_dies_and_finds_the_next(self):
        graph = self.write(bars_across())
        run = self.start(graph, monitor=str(free_port()))
        self.page.open(run.url)
        for end in (signal.SIGSTOP, signal.SIGKILL):
            self.wait_for_moving_pictures()
            run.process.send_signal(end)
            self.wait_for_state("lost")
            self.wait_for_texts("#state", ["no contact"])
            self.wait_for_texts("[data-state=running]", [])
            run.kill()
            run = self.start(graph, monitor=str(run.port))
        self.wait_for_moving_pictures()

    def test_shows_which_input_is_on_air(self):
        self.page.open(self.start(self.write(main_and_backup()), "--host", "air").url)
        self.wait_for_texts(".link .state", ["waiting · off air", "running · on air", "running"])

    def test_names_stay_text(self):
        self.page.open(self.start(self.write(bars_across(AWKWARD_NAME))).url)
        self.wait_for_moving_pictures()
        self.assertIn(AWKWARD_NAME, self.page.texts("figcaption b"))
        self.assertIn(AWKWARD_NAME, self.page.texts("#events b"))
        self.assertEqual(self.page.texts("img[onerror]"), [])


if __name__ == "__main__":
    unittest.main()
