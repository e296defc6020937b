"""Framewire as part of another project, and on a host that has none of its optional libraries."""

import shutil
import unittest
from pathlib import Path

from rig import ANY_PORT, CMAKE, ROOT, STREAMED, Scratch, attempt, hiding, run

CLANG = "clang++-19"
OPTIONAL_HEADERS = [path for name in ("rdma", "infiniband", "libav*", "libsw*", "gstreamer-1.0")
                    for pattern in (name, f"*-linux-gnu/{name}")
                    for path in Path("/usr/include").glob(pattern)] + [Path("/opt/amazon/efa")]


def not_source(directory, names):
    return [name for name in names if name.startswith(".") or name == "build"
            or Path(directory, name, "CMakeCache.txt").exists()]


class Subproject(Scratch):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # A command that follows `bare` finds no optional library. Where headers cannot be hidden,
        # `switches` turn their adapters off instead.
        hidden = hiding(*OPTIONAL_HEADERS)
        cls.bare = [*hidden, "env", f"PKG_CONFIG_LIBDIR={cls.scratch}", "PKG_CONFIG_PATH="]
        cls.switches = [] if hidden else ["-DFRAMEWIRE_WITH_LIBFABRIC=OFF",
                                          "-DFRAMEWIRE_WITH_RDMA_CORE=OFF"]

    def repository(self):
        """The URL of a repository of the checkout as it stands, committed or not."""
        copy = shutil.copytree(ROOT, self.scratch / "repository", ignore=not_source)
        for words in ("init -b main", "add .", "-c user.name=test -c user.email= commit -m all"):
            run("git", "-C", copy, *words.split(), GIT_CONFIG_GLOBAL="/dev/null")
        return copy.as_uri()

    def configure_bare(self, source, build, *options):
        """Also checks that CMake says what it leaves out, and why."""
        output = run(*self.bare, CMAKE, "-G", "Ninja", "-S", source, "-B", build, *self.switches,
                     *options)
        for part, reason in (("efa", "libfabric"), ("verbs", "rdma"), ("libframewire-av", "avutil")):
            self.assertRegex(output, rf"leaving out .*{part}.*\(.*(?i:{reason})")
        self.assertRegex(output, "leaving out .*GStreamer")

    def assert_is_a_good_guest(self, build):
        self.assertEqual((build / "settings-after.txt").read_text(),
                         (build / "settings-before.txt").read_text())
        self.assertNotRegex(run("ninja", "-C", build, "-t", "targets", "all"), r"\b(apps|tests)/")
        run(CMAKE, "--install", build, "--prefix", build / "prefix")
        self.assertFalse((build / "prefix").exists())

    @unittest.skipUnless(shutil.which(CLANG), f"{CLANG} is not installed")
    def test_fetchcontent_builds_the_bare_core_with_clang_and_it_streams(self):
        build = self.scratch / "fetched"
        launcher = shutil.which("ccache") or ""
        self.configure_bare(
            self.consumer, build, f"-DFRAMEWIRE_GIT={self.repository()}", "-DFRAMEWIRE_WERROR=ON",
            f"-DCMAKE_CXX_COMPILER={CLANG}", f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}",
            "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=64")
        run(*self.bare, CMAKE, "--build", build, "--parallel", "1", CCACHE_BASEDIR=self.scratch)
        self.assert_is_a_good_guest(build)
        self.assertEqual([path.name for path in build.rglob("*.so")], ["libframewire.so"])

        self.assertEqual(run(build / "use_core", ANY_PORT), STREAMED)
        for scheme in ("verbs", "efa"):
            refusal = attempt(build / "use_core", f"{scheme}://127.0.0.1:0")
            self.assertEqual(refusal.returncode, 1)
            self.assertRegex(refusal.stdout, f"build.*{scheme}|{scheme}.*build")

    def test_add_subdirectory_offers_every_library(self):
        build = self.scratch / "added"
        run(CMAKE, "-G", "Ninja", "-S", self.consumer, "-B", build, f"-DFRAMEWIRE_SOURCE={ROOT}",
            "-DCOMPONENTS=av;graph;cdi")
        self.assert_is_a_good_guest(build)

    def test_the_whole_project_configures_without_the_optional_libraries(self):
        self.configure_bare(ROOT, self.scratch / "whole")


if __name__ == "__main__":
    unittest.main()
