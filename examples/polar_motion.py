"""Split 175 years of polar motion into its wobbles and its drift, and show what excites each.

    python examples/polar_motion.py eopc01.iau2000.1846-now polar_motion.png

The first file is the IERS series C01, from https://hpiers.obspm.fr/eoppc/eop/eopc01/.
"""

import sys

import tailcast as tc


def main(series: str, figure: str = "polar_motion.png") -> None:
    parts = tc.eop.decompose(tc.read(series))
    print(parts.summary.round(4), end="\n\n")

    sizes = parts.summary
    for name in ("chandler", "annual"):
        gain = sizes["motion"][name] / sizes["excitation"][name]
        print(f"The {name} motion is {gain:.0f} times as large as its excitation.")

    tc.plots.save(tc.plots.wobbles(parts), figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
