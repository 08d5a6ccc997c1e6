import pytest

from eyetoeye.experiments.numbers import only_number

WRITTEN = {
    0.5: ["1/2", "1 / 2", "½", r"$\frac{1}{2}$", r"\boxed{\dfrac{1}{2}}", "2^-1", "5e-1"],
    -1.5: ["-1 1/2", "−1½", r"-\frac{3}{2}", r"-1\frac{1}{2}", "-$1.50"],
    12: ["12 m^2", "12 m²", "12 m2", r"12\,\text{cm}^{3}", "12 m s^-1", "12 m/s", "12%", r"12^\circ"],
    1000: ["1 000", "1\u202f000", "1'000", "1{,}000", r"1\,000", "10³", "1 × 10^3", r"1 \times 10^{3}"],
    None: [
        "1/0",
        "0^0",
        "1/2/2020",
        "3 or 4",
        "3-4",
        "1 00",
        "1,5",
        "1,2345",
        "√2",
        r"2\pi",
        "2^x",
        "2^9999",
    ],
}


@pytest.mark.parametrize("number", WRITTEN)
def test_a_number_is_read_however_it_is_written(number):
    assert {text: only_number(text) for text in WRITTEN[number]} == dict.fromkeys(WRITTEN[number], number)
