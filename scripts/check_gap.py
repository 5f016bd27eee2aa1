#!/usr/bin/env python3
"""Checks the GAP reader against GAP itself, on generated scripts. Exits 1 on any difference.

GAP executes each script and counts the positions of its group G by breadth-first search.
cubecensus must give the same table. If the script contains a statement that cubecensus skips and
that may change the generators, it may instead report an error that names a line.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

DEGREE = 6
VARIABLES = ["a", "b", "c"]

GAP_SEARCH = f"""
PrintTable := function(index)
  local colours, class, point, level, seen, counts;
  colours := [1..{DEGREE}];
  for class in ip do for point in class do colours[point] := -class[1]; od; od;
  level := [colours]; seen := [colours]; counts := [];
  while level <> [] do
    Add(counts, Length(level));
    level := Difference(ListX(level, GeneratorsOfGroup(G), Permuted), seen);
    UniteSet(seen, level);
  od;
  Print("\\nTABLE ", index, " ", counts, "\\n");
end;;
SetPrintFormattingStatus("*stdout*", false);
"""

# In a template, @p is a permutation expression, @v a variable, @n a small integer, @r a range.
EXPRESSIONS = [
    "@p*@p",
    "@p/@p",
    "(@p)^@n",
    "(@p)^-@n",
    "(@p)^(@p)",
    "Inverse(@p)",
    "Comm(@p, @p)",
    "LeftQuotient(@p, @p)",
    "Product([@p, @p, @p])",
    "Product(@r, i -> (@p)^i)",
    "CycleFromList(@r)",
    "CycleFromList(Reversed(@r))",
    "MappingPermListList([1,2,3], [3,1,2])",
    f"PermList(List([1..{DEGREE}], i -> (i + @n) mod {DEGREE} + 1))",
    f"PermList(ListPerm(@p, {DEGREE}))",
    f"PermList(OnTuples([1..{DEGREE}], @p))",
    "PermList(Concatenation([2..4], [1], [5..4]))",
    "(1^(@p), 2^(@p) + 6)^0",
    "[@p, @p, @p][@n]",
    "Set([@p, @p, @p])[1]",
    "rec(first := @p, second := @p).second",
    "Group(@p, @p).2",
    "(x -> x^2*@p)(@p)",
    "(function(x, rest...) return x*rest[1]; end)(@p, @p)",
    "(@p)^(-2^2 + QuoInt(7, 2) - 7 mod -3 * Order(@p))",
]
EVALUATED_STATEMENTS = [
    "@v := @p;",
    "@v := @p;;  # a comment with ; and := and \\",
    "Add(gens, @p);",
    "Append(gens, [@p]);",
    "gens[1] := @p;",
    "alias := gens; Add(alias, @p);",
    "copy := ShallowCopy(gens); Add(copy, @p);",
    "gens := Concatenation(gens, List(gens{[1]}, Inverse));",
    "gens := gens * @v;",
    "gens := Filtered(gens, g -> Order(g) <> 5); Add(gens, @p);",
    "for i in @r do if IsEvenInt(i) then continue; fi; @v := @v * @p; od;",
    "for i in [1..5] do Add(gens, (i, i + 1)); if i >= @n then break; fi; od;",
    "i := 0; while i < @n do i := i + 1; @v := @v * @p; od;",
    "i := 0; repeat i := i + 1; gens[1] := gens[1] * @p; until i >= @n or @v = ();",
    "if @v in gens then Add(gens, @p); elif not 1^@v = 1 then @v := @p; else a := b; fi;",
    "Extend := function(list) local c; c := (2,3); Add(list, c); end; Extend(gens);",
    "Power := function(g, n) if n = 0 then return (); fi; return g * Power(g, n - 1); end;\n"
    "@v := Power(@p, @n);",
]
IRRELEVANT_STATEMENTS = [
    "H := Group(gens); size := Size(H); orbits := Orbits(H);",
    'Print("a; \\"b\\" := # ", Length(gens), \'"\', 1.5, "\\n");',
    'text := """a := (1,2);\n""";',
    "for g in Elements(Group(@v)) do if Order(g) = 2 then last_involution := g; fi; od;",
    'hom := EpimorphismFromFreeGroup(Group(a, b) : names := ["a", "b"]);',
    "orders := Collected(List(Elements(Group(@v)), g -> Order(g)));",
    "is_even := ForAll(gens, g -> SignPerm(g) = 1);",
    "total := 0; for i in [1..3000] do total := total + i^2; od;",
]
SKIPPED_STATEMENTS = [
    "Add(gens, @p); Remove(gens, 1);",
    "Apply(gens, g -> g * @p);",
    "@v := Random(Group(())) * @p;",
    "if Size(Group(gens)) > 6 then Add(gens, @p); fi;",
    "if Size(Group(gens)) > 60 then @v := @p; fi;",
    "for g in Group((1,2)) do @v := @v * g; od;",
    "for list in Filtered([gens], IsList) do Add(list, @p); od;",
    "for i in [1..3] do if SignPerm(@v) = 1 then break; fi; Add(gens, @p); od;",
    "Update := function() if SignPerm(a) = 1 then return; fi; @v := @p; end; Update();",
    "Perform([1], function(i) @v := @p; end);",
    "ForAll([1], function(i) Add(gens, @p); return true; end);",
    "holder := rec(list := gens); Add(First([holder], IsRecord).list, @p);",
    "gens{[1]} := [@p];",
    'EvalString("(function() @v := (1,5); return 0; end)()");',
]
GROUP_STATEMENTS = [
    "G := Group(gens);",
    "G := Group(a, b, c);",
    "G := GroupWithGenerators(Concatenation(gens, [@v]));",
    f"G := Subgroup(SymmetricGroup({DEGREE}), gens);",
    "G := Group(gens, ());",
]


@dataclass(frozen=True)
class Script:
    """A generated script, and whether cubecensus may reject it."""

    text: str
    may_be_rejected: bool


def generate_cycles(rng: random.Random) -> str:
    """Returns a random permutation in cycle notation, sometimes with a line continuation."""
    points = [str(point) for point in rng.sample(range(1, DEGREE + 1), rng.randint(2, DEGREE))]
    split = rng.choice([2, len(points)]) if len(points) > 3 else len(points)
    separator = rng.choice([",", ", ", ",\\\n", ",\n  "])
    return "".join(
        f"({separator.join(cycle)})" for cycle in (points[:split], points[split:]) if cycle
    )


def generate_range(rng: random.Random) -> str:
    """Returns a random non-empty range of points, ascending or descending, with any step."""
    step = rng.choice([1, 1, 2, 3, -1, -2])
    first = rng.randint(1, 3) if step > 0 else rng.randint(4, DEGREE)
    points = range(first, DEGREE + 1 if step > 0 else 0, step)
    last = rng.choice(points[1:])
    return f"[{first}..{last}]" if step == 1 else f"[{first},{first + step}..{last}]"


def expand_template(rng: random.Random, template: str, depth: int = 0) -> str:
    """Replaces the placeholders of `template`, which is nested `depth` deep."""

    def expand_placeholder(match: re.Match[str]) -> str:
        if match[0] == "@n":
            return str(rng.randint(1, 3))
        if match[0] == "@r":
            return generate_range(rng)
        if match[0] == "@p" and depth < 2 and rng.random() < 0.5:
            return f"({expand_template(rng, rng.choice(EXPRESSIONS), depth + 1)})"
        if match[0] == "@p" and rng.random() < 0.5:
            return generate_cycles(rng)
        return rng.choice(VARIABLES)

    return re.sub("@[nprv]", expand_placeholder, template)


def generate_script(rng: random.Random) -> Script:
    """Returns a script that ends by assigning the group G."""
    templates = rng.choices(EVALUATED_STATEMENTS, k=3) + rng.choices(IRRELEVANT_STATEMENTS, k=2)
    may_be_rejected = rng.random() < 0.3
    if may_be_rejected:
        templates.append(rng.choice(SKIPPED_STATEMENTS))
    rng.shuffle(templates)
    lines = [f"{name} := {generate_cycles(rng)};" for name in VARIABLES]
    lines.append("gens := [a, b];")
    # With `ip`, every sticker is listed, so that the colours do not depend on inferred pieces.
    classes = f"[class, Difference([1..{DEGREE}], class)]" if rng.random() < 0.4 else "[]"
    lines.append(f"class := {generate_range(rng)}; ip := {classes};")
    lines += [expand_template(rng, each) for each in [*templates, rng.choice(GROUP_STATEMENTS)]]
    return Script("\n".join(lines) + "\n", may_be_rejected)


def run_gap(paths: list[Path]) -> dict[int, list[int]]:
    """Returns GAP's table for each of `paths`, by index."""
    calls = [f'Read("{path}"); PrintTable({index});' for index, path in enumerate(paths)]
    process = subprocess.run(
        ["gap", "-q", "-b", "--quitonbreak"],
        input=GAP_SEARCH + "\n".join(calls),
        capture_output=True,
        text=True,
    )
    tables = re.findall(r"^TABLE (\d+) \[(.*)\]$", process.stdout, re.MULTILINE)
    if len(tables) < len(paths):
        sys.exit(f"GAP failed on:\n{paths[len(tables)].read_text()}\n{process.stderr[-2000:]}")
    return {int(index): [int(count) for count in row.split(",")] for index, row in tables}


def compare_script(binary: str, path: Path, script: Script, expected: list[int]) -> str:
    """Returns `same`, `rejected` or a description of how `binary` differs on `path`."""
    options = ["--metric", "listed", "--depth", "all", "--format", "bfile", "--threads", "1"]
    process = subprocess.run([binary, "count", str(path), *options], capture_output=True, text=True)
    if process.returncode == 0:
        actual = [int(line.split()[1]) for line in process.stdout.splitlines()]
        return "same" if actual == expected else f"expected {expected}, got {actual}"
    if process.returncode == 2 and expected == [1] and "no generator moves" in process.stderr:
        return "same"
    if process.returncode == 2 and script.may_be_rejected and ", line " in process.stderr:
        return "rejected"
    return f"expected {expected}, got exit code {process.returncode}: {process.stderr}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the cubecensus binary to check")
    parser.add_argument("--count", type=int, default=200, help="the number of scripts")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    subprocess.run([Path(__file__).with_name("need.sh"), "gap-core"], check=True)
    rng = random.Random(options.seed)
    scripts = [generate_script(rng) for _ in range(options.count)]
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"script{index}.g") for index in range(options.count)]
        for path, script in zip(paths, scripts):
            path.write_text(script.text)
        tables = run_gap(paths)
        results = [
            compare_script(options.binary, paths[index], script, tables[index])
            for index, script in enumerate(scripts)
        ]
    differences = [
        f"{script.text}{result}\n"
        for script, result in zip(scripts, results)
        if result not in ("same", "rejected")
    ]
    print(*differences, sep="\n", end="")
    print(
        f"{results.count('same')} tables equal GAP's, {results.count('rejected')} scripts were "
        f"rejected for a skipped statement, {len(differences)} differ"
    )
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
