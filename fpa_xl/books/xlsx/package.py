"""The zip of an .xlsx file: its parts, their links and content types. Untouched parts are copied still compressed."""

import copy
import io
import posixpath
import struct
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree

Element = Any
TYPES = "[Content_Types].xml"
LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
BLOCK = 1 << 20
PARSED_BACK = 1 << 20  # bytes; parsing a larger part again would cost more than writing it


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))


def serialise(root: Element) -> bytes:
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)


def local(element: Element) -> str:
    return etree.QName(element).localname


def add(parent: Element, tag: str, before: Iterable[str] = (), /, **attributes: str) -> Element:
    """A new child in the parent's namespace, ahead of the first child that the schema puts after it."""
    child = etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{tag}", attributes)
    later = next((e for e in parent.iterchildren(etree.Element) if local(e) in before), None)
    if later is not None:
        later.addprevious(child)
    return child


def links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self._spelling = {name.lower(): name for name in self.zip.namelist()}  # part names ignore letter case
        self._trees: dict[str, Element] = {}
        self._streams: dict[str, Iterable[bytes]] = {}
        self._gone: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return (
            part in self._trees or part in self._streams or (part.lower() in self._spelling and part not in self._gone)
        )

    def size(self, part: str) -> int:
        """Unpacked, as it was read; 0 for a new part."""
        return self.zip.getinfo(part).file_size if part in self.zip.NameToInfo else 0

    def blocks(self, part: str) -> Iterator[bytes]:
        with self.zip.open(part) as file:
            while block := file.read(BLOCK):
                yield block

    def look(self, part: str) -> Element:
        return self._trees[part] if part in self._trees else parse(self.zip.read(part))

    def edit(self, part: str) -> Element:
        return self._trees.setdefault(part, self.look(part))

    def put(self, part: str, content: Iterable[bytes], content_type: str | None = None) -> None:
        self._streams[part] = content
        if content_type:
            add(self.edit(TYPES), "Override", PartName=f"/{part}", ContentType=content_type)

    def put_tree(self, part: str, root: Element, content_type: str) -> None:
        self._trees[part] = root
        add(self.edit(TYPES), "Override", PartName=f"/{part}", ContentType=content_type)

    def content_type(self, part: str) -> str:
        return next(e.get("ContentType") for e in self.look(TYPES) if e.get("PartName") == f"/{part}")

    def free_name(self, like: str) -> str:
        stem = like.removesuffix(".xml").rstrip("0123456789")
        return next(name for n in count(1) if (name := f"{stem}{n}.xml") not in self)

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id: the kind of link, such as "worksheet", and the part that it leads to."""
        found = {}
        for link in self.look(links_part(part)).iterchildren(etree.Element) if links_part(part) in self else ():
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), link.get("Target")))[1:]
                spelled = self._spelling.get(target.lower()) or self._spelling.get(unquote(target).lower(), target)
                found[link.get("Id")] = link.get("Type").rpartition("/")[2], spelled
        return found

    def linked(self, part: str, kind: str) -> list[str]:
        return [target for link_kind, target in self.links(part).values() if link_kind == kind]

    def link(self, part: str, link_type: str, target: str, link_id: str | None = None) -> str:
        if links_part(part) not in self:
            self._trees[links_part(part)] = etree.Element(f"{{{LINKS}}}Relationships", nsmap={None: LINKS})  # type: ignore[dict-item]
        links = self.edit(links_part(part))
        taken = {link.get("Id") for link in links}
        link_id = link_id or next(name for n in count(1) if (name := f"rId{n}") not in taken)
        relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(part)}")
        add(links, "Relationship", Id=link_id, Type=link_type, Target=relative)
        return link_id

    def unlink(self, part: str, link_id: str) -> None:
        """Drop a link, and every part that only it led to."""
        before = self._reachable()
        links = self.edit(links_part(part))
        links.remove(next(link for link in links if link.get("Id") == link_id))
        types = self.edit(TYPES)
        for orphan in before - self._reachable():
            for name in (orphan, links_part(orphan)):
                self._gone.add(name)
                self._trees.pop(name, None)
                for override in [e for e in types if e.get("PartName", "").lower() == f"/{name}".lower()]:
                    types.remove(override)

    def _reachable(self) -> set[str]:
        seen, waiting = {""}, [""]
        while waiting:
            new = {target for _, target in self.links(waiting.pop()).values()} - seen
            seen |= new
            waiting += new
        return seen

    def save(self, path: Path) -> None:
        """Write the package, and read back what is new in it."""
        changed = {part: [serialise(root)] for part, root in self._trees.items()} | self._streams
        written = list(changed)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
            out.comment = self.zip.comment
            for entry in self.zip.infolist():
                if entry.filename in changed:
                    _write(out, entry.filename, changed.pop(entry.filename), entry.file_size)
                elif entry.filename not in self._gone:
                    self._copy(entry, out)
            for part, content in changed.items():
                _write(out, part, content, 0)
        with zipfile.ZipFile(path) as saved:
            for part in written:
                with saved.open(part) as file:  # reading to the end checks the CRC
                    if saved.getinfo(part).file_size < PARSED_BACK:
                        parse(file.read())
                    while file.read(BLOCK):
                        pass

    def _copy(self, entry: zipfile.ZipInfo, out: zipfile.ZipFile) -> None:
        # zipfile can only copy a part by unpacking and packing it, which would cost more than the audit.
        name_length, extra_length = struct.unpack_from("<HH", self.data, entry.header_offset + 26)
        start = entry.header_offset + 30 + name_length + extra_length
        kept = copy.copy(entry)
        kept.flag_bits &= ~0x08  # the sizes go in the header, not after the data
        kept.extra = b""
        assert out.fp
        kept.header_offset = out.fp.tell()
        out.fp.write(kept.FileHeader())
        out.fp.write(memoryview(self.data)[start : start + entry.compress_size])
        out.filelist.append(kept)
        out.NameToInfo[kept.filename] = kept
        out.start_dir = out.fp.tell()


def _write(out: zipfile.ZipFile, part: str, content: Iterable[bytes], size_before: int) -> None:
    # Some readers dislike zip64, so only a part that may pass 2 GB gets it.
    with out.open(part, "w", force_zip64=size_before > 1 << 30) as file, ThreadPoolExecutor(1) as packer:
        packing = packer.submit(file.write, b"")
        for block in content:  # each is made while the one before is packed
            packing.result()
            packing = packer.submit(file.write, block)
        packing.result()
