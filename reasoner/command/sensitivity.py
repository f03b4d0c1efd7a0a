"""`reasoner sensitivity`: how far an assumption can fail."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from reasoner.command.bounds import add_shared, shared_options
from reasoner.command.inputs import as_json, load_graph

_PICTURES = (".png", ".svg", ".pdf")


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser)
    parser.add_argument("--edge", help='such as "Y -> R_Y" (default: the edge to blame)')
    by = parser.add_mutually_exclusive_group()
    by.add_argument("--gamma", type=_numbers, metavar="1,2,4", help="limits on the edge's odds")
    by.add_argument("--delta", type=_numbers, metavar="0,1", help="shifts; write --delta=-1,0,1")
    parser.add_argument("--where", metavar="X=1", help="shift this group alone")
    parser.add_argument("--null", type=float, default=0, metavar="V", help="of the tipping point")
    parser.add_argument("-o", "--output", type=_picture, metavar="PLOT", help="save the plot")


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    from reasoner.varying.analysis import sensitivity

    options = shared_options(arguments, "edge", "gamma", "delta", "where", "null")
    found = sensitivity(graph, arguments.query, arguments.data, **options)
    print(as_json(found.to_dict()) if arguments.json else found.text())
    if arguments.output:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4.5), layout="constrained")
        found.plot(figure.subplots())
        figure.savefig(arguments.output, dpi=150)
    return int(found.table.iloc[:, 0].isna().all())


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"write numbers with commas, as in 1,2,4, not {text}") from None


def _picture(text: str) -> Path:
    if Path(text).suffix.lower() not in _PICTURES:
        raise ArgumentTypeError(f"the file must end in {', '.join(_PICTURES)}, not {text}")
    return Path(text)
