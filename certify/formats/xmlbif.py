"""XMLBIF, the XML form of the Bayesian Interchange Format."""

from dataclasses import dataclass, field
from xml.parsers import expat

from certify.formats.bayes import BayesianNetwork, Rows, unflatten
from certify.formats.text.numbers import parse_numbers
from certify.formats.text.source import located, quoted
from certify.model import limits
from certify.model.errors import ModelError
from certify.model.graph import FactorGraph


@dataclass
class _Element:
    """Unlike ElementTree's elements, these know their line. Tags are in upper case."""

    tag: str
    line: int
    attributes: dict[str, str]
    children: list["_Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "_Element":
        found = self.all(tag)
        if len(found) != 1:
            raise ModelError(f"line {self.line}: one <{tag}> is needed here, not {len(found)}")
        return found[0]

    @property
    def text(self) -> str:
        if self.children:
            raise ModelError(f"line {self.line}: <{self.tag}> must hold text only")
        return "".join(self.pieces).strip()


def parse(data: bytes, *, rows: Rows | None = None) -> FactorGraph:
    root = _parse_xml(data)
    if root.tag != "BIF":
        raise ModelError(f"line {root.line}: XMLBIF starts with <BIF>, not {quoted(root.tag)}")
    content = root.one("NETWORK")
    network = BayesianNetwork(rows)
    for variable in content.all("VARIABLE"):
        with located(variable.line):
            name, kind = variable.one("NAME").text, variable.attributes.get("TYPE", "nature")
            if kind.lower() not in ("nature", "chance", "discrete"):
                raise ModelError(f"{quoted(name)} has the type {quoted(kind)}, not 'nature'")
            network.add_variable(name, [state.text for state in variable.all("OUTCOME", "VALUE")])
    for definition in content.all("DEFINITION", "PROBABILITY"):
        with located(definition.line):
            child = definition.one("FOR").text
            parents = [given.text for given in definition.all("GIVEN")]
            shape = network.reserve(child, parents)
            listed = definition.one("TABLE").text.replace(",", " ")
            values = parse_numbers(listed, lambda _, cause: ModelError(cause))
            network.add_table(child, parents, unflatten(child, values, shape, child_fastest=True))
    return network.model()


def _parse_xml(data: bytes) -> _Element:
    parser = expat.ParserCreate()
    document = _Element("", 0, {})
    path = [document]

    def start(tag: str, attributes: dict[str, str]) -> None:
        limits.require_at_most(limits.MAX_NESTING, len(path), "nested elements")
        named = {name.upper(): value for name, value in attributes.items()}
        element = _Element(tag.upper(), parser.CurrentLineNumber, named)
        path[-1].children.append(element)
        path.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise ModelError(f"the entity {quoted(name)} is refused; write its text in its place")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        is_syntax = isinstance(error, expat.ExpatError)
        cause = f"not valid XML: {expat.ErrorString(parser.ErrorCode)}" if is_syntax else error
        raise ModelError(f"line {parser.CurrentLineNumber}: {cause}") from None
    return document.children[0]
