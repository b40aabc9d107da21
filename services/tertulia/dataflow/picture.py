"""Draws a conversation's graph as SVG: a band for each turn, with arguments to the right."""

from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from tertulia_client import v1

WIDTH, HEIGHT, COLUMN, ROW, MARGIN = 210, 36, 290, 46, 20
CHARACTERS, CAPTION_CHARACTERS, CAPTION_PITCH = 30, 140, 9
FILLS = {"value": "#e3f1e3", "exception": "#fbe0d9", None: "#eeeeee"}


@dataclass(frozen=True)
class _Place:
    x: int
    y: int


def draw(extensions: Iterable[v1.GraphExtension]) -> str:
    """Green has a value, red an exception, and grey never ran. A dashed edge leaves its turn."""
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "monospace"})
    SubElement(svg, "rect", width="100%", height="100%", fill="white")
    edges = SubElement(svg, "g", fill="none", stroke="#777777")
    places: dict[int, _Place] = {}
    top, captions_end = MARGIN, [WIDTH]
    for number, extension in enumerate(extensions, 1):
        caption = f"{number}. To {extension.speaker.name or 'a stranger'}: {extension.reply}"
        caption = _shortened(caption, CAPTION_CHARACTERS)
        _text(svg, MARGIN, top + 14, caption, 14)
        captions_end.append(MARGIN + CAPTION_PITCH * len(caption))
        top = _lay_out(extension, places, top + 28) + MARGIN
        own = {node.id for node in extension.nodes}
        for node in extension.nodes:
            _box(svg, extension, node, places[node.id])
            for role, target in _links(node):
                if target in places:  # or its turn was erased
                    _edge(edges, places[node.id], places[target], dashed=target not in own)
                if target in own:
                    _text(svg, places[target].x - 72, places[target].y + 12, role[:11], 10)
    right = max([*captions_end, *(place.x + WIDTH for place in places.values())]) + MARGIN
    svg.attrib |= {"width": str(right), "height": str(top), "viewBox": f"0 0 {right} {top}"}
    return tostring(svg, "unicode")


def _links(node: v1.GraphNode) -> list[tuple[str, int]]:
    result = [("result", node.result)] if node.result else []
    return [*((edge.role, edge.node) for edge in node.arguments), *result]


def _lay_out(extension: v1.GraphExtension, places: dict[int, _Place], top: int) -> int:
    """Each node is level with its first argument. Gives the height that is reached."""
    nodes = {node.id: node for node in extension.nodes}

    def place(node_id: int, column: int, y: int) -> int:
        if node_id in places or node_id not in nodes:
            return y
        places[node_id] = _Place(MARGIN + column * COLUMN, y)
        below = y
        for _, target in _links(nodes[node_id]):
            below = place(target, column + 1, below)
        return max(below, y + ROW)

    for node_id in [extension.root, *reversed(nodes)]:
        top = place(node_id, 0, top)
    return top


def _box(svg: Element, extension: v1.GraphExtension, node: v1.GraphNode, at: _Place) -> None:
    outcome = node.WhichOneof("outcome")
    value = _summary(extension, getattr(node, outcome), 3) if outcome else ""
    group = SubElement(svg, "g")
    SubElement(group, "title").text = _shortened(value, 1000)
    size = {"x": at.x, "y": at.y, "width": WIDTH, "height": HEIGHT, "rx": 5}
    SubElement(group, "rect", {k: str(v) for k, v in size.items()}, fill=FILLS[outcome])
    _text(group, at.x + 5, at.y + 14, _shortened(node.function or node.type.name, CHARACTERS), 11)
    _text(group, at.x + 5, at.y + 29, _shortened(value, CHARACTERS), 11).set("fill", "#555555")


def _edge(edges: Element, start: _Place, end: _Place, *, dashed: bool) -> None:
    x0, y0, x1, y1 = start.x + WIDTH, start.y + HEIGHT // 2, end.x, end.y + HEIGHT // 2
    path = SubElement(edges, "path", d=f"M{x0} {y0} C{x0 + 20} {y0} {x1 - 70} {y1} {x1} {y1}")
    if dashed:
        path.set("stroke-dasharray", "4 4")


def _text(parent: Element, x: int, y: int, words: str, size: int) -> Element:
    text = SubElement(parent, "text", {"x": str(x), "y": str(y), "font-size": str(size)})
    text.text = words
    return text


def _summary(extension: v1.GraphExtension, index: int, depth: int) -> str:
    value = extension.values[index]
    match kind := value.WhichOneof("kind"):
        case None:
            return "()"
        case "microseconds":
            return f"{value.microseconds / 60e6:g} min"
        case "node":
            return "a computation"
        case "message":
            return value.message.TypeName()
        case "compound":
            compound = value.compound
            name = compound.kind.partition(":")[2]
            if compound.names and not compound.parts:
                return compound.names[0]
            parts = [_summary(extension, part, depth - 1) for part in compound.parts[: 3 * depth]]
            inside = ", ".join(parts if len(parts) == len(compound.parts) else [*parts, "…"])
            return f"{name}({inside})" if name else f"[{inside}]"
    return str(getattr(value, kind))


def _shortened(words: str, length: int) -> str:
    """XML has no place for control characters."""
    words = words if len(words) <= length else words[: length - 1] + "…"
    return "".join(c if c.isprintable() else " " for c in words)
