"""The shared libraries are versioned, and export what their public headers declare and no more."""

import re
import unittest

from rig import BUILD, ROOT, VERSION, run

CPP_LIBRARIES = {"framewire": "sdk", "framewire-av": "sdk/av", "framewire-graph": "sdk/graph"}
MAJOR = VERSION.split(".")[0]
# The public headers declare these, since the inline destructors of handles call them.
DELETERS = {"framewire::detail::BlockRelease::operator", "framewire::detail::RiffClose::operator"}


def exports(library):
    lines = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / f"lib/lib{library}.so")
    rows = [line.split(maxsplit=2) for line in lines.splitlines()]
    return [symbol for _, kind, symbol in rows if kind != "A"]  # "A" is a version's own name.


def headers(directory):
    text = "".join(path.read_text() for path in (ROOT / directory / "include").rglob("*.h*"))
    return re.sub(r"//.*", "", text)


class Exports(unittest.TestCase):
    def test_a_cpp_library_exports_only_names_from_its_public_headers(self):
        for library, directory in CPP_LIBRARIES.items():
            words = set(re.findall(r"\w+", headers(directory))) | {"operator"}
            symbols = exports(library)
            self.assertTrue(symbols)
            for symbol in symbols:
                found = re.fullmatch(r"(?:(?:vtable|typeinfo|typeinfo name) for )?"
                                     r"(framewire::[\w:~]+)[^ ]*(\(.*)?@@FRAMEWIRE_[\d.]+", symbol)
                self.assertTrue(found, symbol)
                if found[1] not in DELETERS:
                    self.assertNotIn("detail", found[1])
                    self.assertLessEqual(set(re.findall(r"\w+", found[1])), words, symbol)

    def test_libcdisdk_exports_exactly_the_functions_of_its_headers(self):
        declared = re.findall(r"^CDI_INTERFACE\s[^(]*?(\w+)\(", headers("sdk/cdi"), re.MULTILINE)
        self.assertTrue(declared)
        self.assertEqual({symbol.split("@")[0] for symbol in exports("cdisdk")}, set(declared))

    def test_each_soname_has_the_major_version(self):
        for library in [*CPP_LIBRARIES, "cdisdk"]:
            self.assertIn(f"soname: [lib{library}.so.{MAJOR}]",
                          run("readelf", "-d", BUILD / f"lib/lib{library}.so", LC_ALL="C"))


if __name__ == "__main__":
    unittest.main()
