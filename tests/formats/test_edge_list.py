from itertools import combinations

import pytest

import certify
from tests.support.samples import CSV, EDGES, couplings

NUMBERED = {(1, 2): 1.5, (1, 3): -2, (2, 3): 0.5}
NAMED = {("ann", "bo"): 1.5, ("ann", "cy"): -2, ("bo", "cy"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        *(EDGES.replace(" ", gap) for gap in ("\t", ",", ", ", ";", "|", "   ", ",\t")),
        EDGES.replace(" ", ";").replace(".", ","),
        EDGES.replace(".", ",").replace("-2", "-2,0"),
        EDGES.replace(" ", ",").replace("\n", ",\n,,,\n"),
        EDGES.replace("\n", "  # a note\n"),
        "% sym weighted\n" + EDGES,
        "My network, as of last spring\n\nfrom to weight\n" + EDGES,
        "https://example.org/data\n" + EDGES,
        "left right J\n" + EDGES,
        EDGES + "2 1 1.5\n1 2 1.50\n3 3 9\n",
        "1.0e+00 2.0e+00 1.5\n3 1.0 -2\n2 3 0.5\n",
        "1 2 {'weight': 1.5}\n3 1 {'weight': -2}\n2 3 {'weight': np.float64(0.5)}\n",
        "J,i,j\n1.5,1,2\n-2,3,1\n0.5,2,3\n",
        "i,J,j\n1,1.5,2\n3,-2,1\n2,0.5,3\n",
        "J,source,target\n1.5,1,2\n-2,3,1\n0.5,2,3\n",
        "u,J,v\n1,1.5,2\n3,-2,1\n2,0.5,3\n",
        "I,J,w\n" + EDGES.replace(" ", ","),
        "# i j J\n" + EDGES,
        "start,end,source,target,w\n7,8,1,2,1.5\n7,8,3,1,-2\n7,9,2,3,0.5\n",
        "1 2 {'J': 1.5}\n3 1 {'J': -2}\n2 3 {'J': 0.5}\n",
        "1,2,{'weight': 1.5, 'note': 'a, b # {c}'}\n# {'weight'}\n"
        "3,1,{'é': [1, 2], 'weight': -2} \n2,3,{'year': 1999, 'weight': np.float32(0.5)}\n",
        "Weight,Target,Year,Source\n1.5,2,1999,1\n-2,1,2000,3\n0.5,3,2001,2\n",
        ",source,target,weight\n0,1,2,1.5\n1,3,1,-2\n2,2,3,0.5\n",
    ],
)
def test_numbered_nodes(load, text):
    model = load(text, ".txt")
    assert (model.variables, couplings(model)) == ((1, 2, 3), NUMBERED)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.partition("\n")[2],
        CSV.replace(",", " "),
        CSV.replace("ann", '"ann"').replace(",", ", "),
        "Friends,,\n,,\n" + CSV,
        "sep=;\n" + CSV.replace(",", ";").replace("-", "−"),
    ],
)
def test_named_nodes(load, text):
    assert couplings(load(text, ".csv")) == NAMED


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('source,target\n"Lee, Zoë",São Paulo\n', [("Lee, Zoë", "São Paulo")]),
        ("New York\tRome\nRome\tLa Paz\n", [("New York", "Rome"), ("Rome", "La Paz")]),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
        ("Source,Target,Type,Notes\na,b,Undirected,old\n", [("a", "b")]),
        ("9007199254740993 9007199254740992\n", [(2**53, 2**53 + 1)]),
        (f"{2**70 + 1} {2**70}\n", [(2**70, 2**70 + 1)]),
        ("0 1 {}\n1 2 {}\n", [(0, 1), (1, 2)]),
        ("u v {'kind': 'old, dear'}\nx y {}\n", [("u", "v"), ("x", "y")]),
        ("Lee, A\tLee, B\t{}\n", [("Lee, A", "Lee, B")]),
        ("0 1\n1 2\n", [(0, 1), (1, 2)]),
        ("0,1\n1,2\n1,0\n", [(0, 1), (1, 2)]),
        ("# a path\n0\t1\n1\t2\n", [(0, 1), (1, 2)]),
        ("0 1 1\n1 2 1\n2 0 1\n", [(0, 1), (0, 2), (1, 2)]),
        ("index,source,target\n0,5,6\n1,6,7\n", [(5, 6), (6, 7)]),
        ("from to\n3 2\n1 2\n1 3\n", [(1, 2), (1, 3), (2, 3)]),
    ],
)
def test_plain_networks_take_the_coupling(load, text, pairs):
    assert couplings(load(text, ".csv", coupling=0.25)) == dict.fromkeys(pairs, 0.25)


@pytest.mark.parametrize(
    ("header", "row"), [("J,i,j\n", "1.5,{},{}\n"), ("", "{} {} {{'weight': 1.5, 'is': 'kin'}}\n")]
)
def test_a_strong_clique_has_several_fixed_points(load, header, row):
    pairs = list(combinations(range(4), 2))
    model = load(header + "".join(row.format(*pair) for pair in pairs), ".csv")
    assert (model.variable_count, couplings(model)) == (4, dict.fromkeys(pairs, 1.5))
    assert certify.check(model).verdict == "multiple"


@pytest.mark.parametrize("rows", ["0,1,2\n", "1,2,1200000000\n", "0,1,3\n1,2,4\n"])
def test_a_header_settles_a_doubt(load, refusal, rows):
    assert "header" in refusal(rows, ".csv")
    edges = [list(map(int, row.split(","))) for row in rows.split()]
    model = load("source,target,weight\n" + rows, ".csv")
    assert couplings(model) == {(u, v): weight for u, v, weight in edges}


def test_a_size_line_declares_the_nodes(load):
    complete = [(u, v) for u in range(5) for v in range(u + 1, 5)]
    model = load("6 10\n" + "".join(f"{u} {v}\n" for u, v in complete), ".txt", coupling=1)
    assert (model.variable_count, list(couplings(model))) == (6, complete)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n", "no weights; give its edges one with the option coupling"),
        (EDGES + "2 1 4\n", "line 4: the pair 2, 1 has the weight 4.0, but 1.5 at line 1"),
        ("4 3\n" + EDGES, "set the option format to maxcut (J = -w) or ising"),
        ("4 3 J\n" + EDGES, "set the option format to maxcut"),
        ("3 2\n1 2\n1 3\n", "line 1: this row may be an edge, or declare 3 nodes and 2 edges"),
        ("3 9\n1 2\n1 3\n", "declare 3 nodes and 9 edges where 2 follow"),
        (EDGES + "4", "line 4: an edge needs two nodes"),
        ("1 2 1\n\n2 3\n3 4 1\n", "line 3: this row has 2 fields and line 1 has 3"),
        ("5 6\n7,8\n", "line 1: this row is neither a title nor an edge"),
        ("a b\nb,c\n", "line 1: this row is no edge like the others, yet 'b' is a node"),
        ("a,b\nb,c,1\n", "line 1: this row is no edge like the others"),
        ("1,2\n4,5\n2 3,4\n5,1\n", "line 3: '2 3' is not one node"),
        ("giver,taker\na,b\nb,c\n", "line 1: this row may be a header or an edge"),
        ("a,b\nc,d\nd,5\n", "line 1: this row may be a header or an edge"),
        ("source,target,year\na,b,1999\n", "the column 'year' may or may not be the coupling"),
        ("x,y,z\n1,2,3\n", "it is unclear what these columns hold"),
        ("source,target\n", "no edge follows the header"),
        ("source,target\n1,2,5\n", "line 2: the field '5' is one too many"),
        ("source,target,weight\n1,2\n", "line 2: this row has fewer fields than the header"),
        ("1 2 1 1999\n", "the rows have 4 fields"),
        (CSV + CSV, "line 5: a weight must be a finite number, not 'weight'"),
        ("from,to\na,b\nfrom,to\nb,c\n", "line 1: this row is no edge like the others"),
        (CSV.replace("1.5", "n/a"), "line 2: a weight must be a finite number, not 'n/a'"),
        (CSV.replace("0.5", ""), "line 4: a weight must be a finite number, not ''"),
        (EDGES.replace("1.5", "nan"), "line 1: a weight must be a finite number"),
        (CSV + "Total,,0\n", "line 5: a node is missing"),
        (EDGES + "NaN 1 1\n", "line 4: 'NaN' is a word among numbered nodes"),
        (CSV.replace("cy,ann", "#REF!,ann"), "line 3: the node '#REF!' starts like a comment"),
        *(
            (CSV.replace("cy,ann", f"cy,{twin}"), "line 3: the nodes 'ann' and")
            for twin in ("ann.", "ａｎｎ", "\ufeffann")
        ),
        ("1;2;1,250\n2;3;2\n", "line 1: the weight '1,250' is ambiguous"),
        ("0.1 0.2 0.3\n", "line 1: '0.1' is no whole number"),
        ('a,"b\nb,c"\nc,d\n', "line 1: a quotation mark is not closed"),
        ("u,v\nv,w\n", "line 1: this row may be a header or an edge, as nodes have these names"),
        ("u,v,i,j\n1,2,3,4\n", "it is unclear what these columns hold"),
        ("j,k,x\n1,2,3\n", "it is unclear what these columns hold"),
        ("id,friend,year\n1,2,3\n", "it is unclear what these columns hold"),
        ("0,1,2\n0,2,1.0\n2,1,1.0\n1,3,1.0\n", "line 1: this row may be an edge, or the header"),
        ("0,1\n0,2\n2,1\n", "the header that pandas gives to unnamed columns"),
        (",0,1\n0,5,6\n1,6,7\n", "the header that pandas gives to unnamed columns"),
        ("0,5,6\n1,6,7\n", "the first column may be a row number"),
        ("# J i j\n1 5 6\n-1 6 7\n", "make it a header by removing the comment sign"),
        ("# u v time\n5 6 1\n6 7 2\n", "make it a header by removing the comment sign"),
        ("1 2 1200000000\n2 3 1200000060.5\n", "the third column may hold times"),
        ("a,b,20240131\nb,c,20240201\n", "the third column may hold times"),
        ("a,b,1999\nb,c,2004\n", "the third column may hold times"),
        ("0 1 4\n1 0 3\n4 3 0\n", "may be a 3×3 matrix"),
        ("0 0.5\n0.5 0\n", "may be a 2×2 matrix"),
        (("0 " * 30 + "\n") * 30, "may be a 30×30 matrix"),
        ("1 2 {'cost': 3}\n", "line 1: the attribute 'cost' may or may not be the coupling"),
        ("1 2 {'weight': 3, 'J': 1}\n", "the attribute 'J' may or may not be the coupling"),
        ("1 2 {'weight': 3, 'a': ''}\n2 3 {'a': ''}\n", "line 2: every edge or none needs"),
        ("1 2 {'weight': 3}\n2 3 {}\n", "line 2: this row has 2 fields"),
        ("1 2 {}\n2 3 {'weight': 3}\n", "line 2: this row has 3 fields"),
        ("1 2 {'weight': None, 'a': 1}\n", "a weight must be a finite number, not 'None'"),
        ("1 2 {'a': <object>}\n", "cannot be read; write the file with data="),
        ("Route 66 5 {}\n", "two nodes must come before the attributes"),
        ("1 2 {'weight': 1}\n1 2 {'weight': 1}\n", "line 2: this edge is listed twice"),
        ("% bip unweighted\n1 1\n", "bipartite"),
    ],
)
def test_refusals(refusal, text, message):
    assert message in refusal(text, ".csv")
