"""Text as people type and save it: the same rows, or a message that names the cause."""

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import load
from analysis.datasets.checks import MAX_ROWS

ROWS = [(0.1, 72.5, 6.0), (0.35, 84.0, 9.5), (0.6, 97.25, 8.0), (0.9, 118.0, 14.0)]
REFERENCES = ["Alder et al. 2012", "Birch 2005", "Cedar et al. (2014) RAA", "Damson"]
SPACED, CSV = "{z} {h} {s}", "{z},{h},{s}"


def table(head, row, foot=""):
    rows = [row.format(z=z, h=h, s=s, i=i, ref=REFERENCES[i]) for i, (z, h, s) in enumerate(ROWS)]
    return "\n".join([head, *rows, foot]).lstrip("\n")


SAME = {
    "references that run on": table("z H sigma ref", SPACED + " {ref}"),
    "references without a header": table("", SPACED + " {ref}"),
    "references that the header omits": table("# z sigma H", "{z} {s} {h} {ref}"),
    "quoted references first": table("ref z H sigma", '"{ref}" ' + SPACED),
    "references first, at tabs": table("", "{ref}\t{z}\t{h}\t{s}"),
    "remarks": table("# z H sigma", SPACED + " # {ref}"),
    "remarks after commas": table("z,H,sigma", CSV + " # {ref}"),
    "plus-minus": table("z H", "{z} {h} ± {s}"),
    "plus-minus, named": table("z H err", "{z} {h} +/- {s}"),
    "plus-minus in the header": table("z H ± σ", "{z} {h} ± {s}"),
    "plus-minus in a cell": table("z,H(z),Ref", "{z},{h} ± {s},{ref}"),
    "pandas' index": table(",z,H,sigma", "{i}," + CSV),
    "pandas' numbered columns": table("0,1,2", CSV),
    "a column called #": table("#,z,H,sigma", "{i}," + CSV),
    "prose in a comment": table("# H(z) versus redshift", SPACED),
    "a title with numbers": table("Table 1 from 2020\n", SPACED),
    "a labelled header": table("# Columns: z sigma H", "{z} {s} {h}"),
    "commas in the header only": table("# z, sigma, H in km/s/Mpc", "{z} {s} {h}"),
    "a row of units": table("z sigma H\n- km/s/Mpc km/s/Mpc", "{z} {s} {h}"),
    "spaced units": table("z sigma_H [km s^-1 Mpc^-1] H [km s^-1 Mpc^-1]", "{z} {s} {h}"),
    "numbered columns": table("z H sigma\n(1) (2) (3)", SPACED),
    "markdown": table("| z | H | σ_H |\n|---|---|---|", "| {z} | {h} | {s} |"),
    "tabs that align": table("z\tH\tsigma", "{z}\t\t{h}\t{s}"),
    "a footnote": table("z H sigma", SPACED, "Source: Alder 2012"),
    "a repeated header": table("z,H,sigma", CSV, "z,H,sigma"),
    "trailing commas": table("z,H,sigma", CSV + ","),
    "an unused last column": table("z,H,sigma,note", CSV),
    "a wrapped cell": table('z,H,sigma,"first\nsecond"', CSV + ',"a\nb"'),
    "decimal commas at spaces": table("", SPACED).replace(".", ","),
    "quoted decimal commas": table('"z","H","err"', '"{z}","{h}","{s}"').replace(".", ","),
    "Fortran": table("", "{z}D+00 {h}d0 {s}E0"),
    "old Mac line ends": table("z H sigma", SPACED).replace("\n", "\r"),
    "booktabs": table(
        "\\begin{table}[h]\n\\caption{Rates \\& errors, 2012}\n\\begin{tabular}{|c|c|l|}\\toprule\n"
        r"$z$ & $H(z)$ [km\,s$^{-1}$\,Mpc$^{-1}$] & Ref. \\ \midrule",
        r"${z}$ & ${h} \pm {s}$ & \cite{{a{i}}} \\ % 1 & 2 & 3",
        r"\bottomrule\end{tabular}\end{table}",
    ),
    "deluxetable": table(
        "\\begin{deluxetable}{ccc}\n\\tablehead{\\colhead{$z$} &\n\\colhead{$\\sigma_{H(z)}$} & "
        "\\colhead{$H(z)$}}\n\\startdata",
        r"{z} & {s} & {h} \\",
        "\\enddata\n\\end{deluxetable}",
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_mean_the_same(write, form):
    data = load(write(SAME[form]), kind="hubble")
    np.testing.assert_array_equal(np.c_[data.z, data.values, data.errors], ROWS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_of_spreadsheets(write, encoding):
    data = load(write(table("z;H;ref", "{z};{h} ± {s};Gómez"), encoding=encoding))
    assert (data.errors[0], data.references[0]) == (6, "Gómez")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("z,H,sigma\n0.05,,", CSV), r"row 1 \(line 2\), column 'H': the cell is empty"),
        (table("0.05 n/a n/a", SPACED), "row 1.*'n/a' is not a finite number"),
        (table("z H sigma\n#DIV/0! 70 5", SPACED), "row 1.*'#DIV/0!'"),
        (table("0.05,70,5", "{z};{h};{s}"), "row 1.*does not fit"),
        (table("", "{z};{h};{s}", "1.4,160,5"), "row 5.*does not fit"),
        (table("", SPACED, "1.3"), "row 5.*does not fit"),
        (table("z H sigma", SPACED, "1.4 150 5 7"), "row 5.*does not fit"),
        (table("z H sigma ref", SPACED + " {ref}", "1.4 150 Elm 2012"), "row 5.*'Elm'"),
        (table("z,H,sigma", CSV, "1_0,150,5"), "row 5.*'1_0'"),
        (table("z;H;sigma", "{z};{h};{s}", "1.4;1,500;5"), "row 5.*decimals or thousands"),
        (table("ref,z,H,err", "{ref}," + CSV, "Total,1.95,371.75,37.5"), "row 5.*summary"),
        (table("z,H,sigma", CSV).replace(".", ","), "3 names, but the rows have 6.*decimal comma"),
        (table("# z H stat sys", SPACED), "4 names, but the rows have 3"),
        (table("z,H,sigma,ref", CSV + ',"'), "line 2: a quotation mark"),
        (table(r"z & H \\", r"{z} & ${h}^{{+{s}}}_{{-3}}$ \\"), "is asymmetric"),
        ("z,H,sigma\n", "no rows of numbers"),
        ("", "is empty"),
        ("PK\x03\x04\x00\x00", "cannot be read as an .xlsx workbook"),
        ("%PDF\x00", "not plain text"),
        ("# %ECSV 1.0\n# ---\nz H\n", "cannot be read as ECSV"),
        ("SIMPLE  = T", "cannot be read as FITS"),
    ],
    ids=lambda value: value[-25:],
)
def test_damage_is_named_and_no_row_is_dropped(write, text, message):
    with pytest.raises(DataError, match=f"table.txt.*{message}"):
        load(write(text), kind="hubble")


@pytest.mark.parametrize("head", ["z H err\n", "# %ECSV 1.0\nz H err\n"])
def test_too_many_rows_are_refused_before_any_matrix_is_made(write, head):
    with pytest.raises(DataError, match="limit of 20,000"):
        load(write(head + "1 70 5\n" * (MAX_ROWS + 1)))
