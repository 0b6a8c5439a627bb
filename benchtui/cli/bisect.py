"""`benchtui bisect`: find the commit that broke or slowed it."""

from argparse import ArgumentParser, Namespace

from benchtui.cli import bisect_ci, bisect_run

_ACTIONS = {
    "run": ("bisect a command in a temporary worktree", bisect_run.add_arguments, bisect_run.run),
    "plan": ("group test commands into a GitHub Actions matrix", bisect_ci.add_plan_arguments, bisect_ci.run_plan),
    "collect": ("merge the groups' reports into one result", bisect_ci.add_collect_arguments, bisect_ci.run_collect),
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, title="actions")
    for name, (purpose, add, _) in _ACTIONS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        add(actions.add_parser(name, help=purpose, description=description, allow_abbrev=False))


def run(args: Namespace) -> int:
    return _ACTIONS[args.action][2](args)
