import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.samples import not_a_digit
from mnist_core.data.built_in import mnist
from mnist_core.images.framing import to_mnist
from mnist_core.network.layers import AS_ONE_CHANNEL, Dense, Flatten
from mnist_core.network.network import STARTER_FILE, Network, starter_network, untrained_network
from mnist_core.reading.reader import Found, every_digit, one_digit, read
from recipes import symbols
from recipes.starter.first_stage import CONVOLUTIONS
from recipes.starter.second_stage import NEW_FILTERS, with_doubt
from recipes.strokes import draw
from recipes.styles import SLASHED_ZEROS, STYLES, write


def strokes(digit, style=0):
    return write(STYLES[digit][style], np.random.default_rng(1))


def text(found):
    return read(found, starter_network()).text


SEVEN = np.pad(draw(strokes(7), 120, 9), 40)


def test_the_starter_model_is_small_and_reads_held_out_mnist():
    assert STARTER_FILE.stat().st_size < 2_000_000
    assert starter_network().accuracy(mnist().held_out(2000)) > 0.993


@pytest.mark.parametrize("doubt", [-20, 0, 20])
def test_doubt_changes_how_sure_the_starter_is_and_never_its_answer(doubt, random):
    layers = (AS_ONE_CHANNEL, *CONVOLUTIONS, Flatten(), Dense(10, "softmax"))
    first = untrained_network(layers, tuple("0123456789"), True, 0)
    shapes = [(3, 3, CONVOLUTIONS[-2].filters, NEW_FILTERS), NEW_FILTERS, (16 * NEW_FILTERS, 2)]
    questions = [random.normal(0, 0.02, shape) for shape in shapes] + [np.array([doubt, -50])]
    images = mnist().held_out(30).images
    before, after = (each.probabilities(images) for each in (first, with_doubt(first, questions)))
    assert np.array_equal(before.argmax(axis=1), after.argmax(axis=1))
    assert np.allclose(before, after, atol=1e-4) == (doubt < 0)


def test_every_style_of_every_digit_is_read():
    styles = [(digit, style) for digit in STYLES for style in range(len(STYLES[digit]))]
    answers = [text(one_digit(draw(strokes(*each), 150, 10))) for each in styles]
    assert answers == [str(digit) for digit, _ in styles]


@given(st.integers(0, 9), st.integers(60, 900), st.floats(0.005, 0.16), st.integers(0, 300))
def test_size_place_and_pen_do_not_change_the_framing(digit, size, pen, margin):
    usual = to_mnist(draw(strokes(digit), 200, 20)).astype(float)
    other = to_mnist(np.pad(draw(strokes(digit), size, max(int(size * pen), 1)), (margin, 3)))
    assert np.corrcoef(usual.ravel(), other.ravel())[0, 1] > 0.85
    assert 0.7 < other.sum() / usual.sum() < 1.35
    mass = cv2.moments(other)
    assert np.allclose([mass["m10"] / mass["m00"], mass["m01"] / mass["m00"]], 14, atol=0.2)


def test_the_dots_of_a_symbol_are_kept():
    minus = cv2.line(np.zeros((280, 280), np.uint8), (60, 140), (220, 140), 255, 14)
    divide = minus.copy()
    for y in (70, 210):
        cv2.circle(divide, (140, y), 7, 255, -1)
    assert to_mnist(divide, keep_dots=True)[:9].any()
    assert not to_mnist(minus, keep_dots=True)[:9].any()


def test_a_stray_dot_does_not_move_the_frame():
    dotted = cv2.circle(SEVEN.copy(), (8, 190), 5, 255, -1)
    assert np.array_equal(to_mnist(dotted), to_mnist(SEVEN))


def test_a_blank_canvas_gives_no_prediction():
    blank = np.zeros((280, 280), np.uint8)
    assert one_digit(blank) == every_digit(blank) == []


def test_just_resizing_leaves_a_corner_digit_in_its_corner():
    [found] = one_digit(np.pad(SEVEN, (0, 300)), framed=False)
    assert found.image[:12, :12].sum() == found.image.sum() > 0


@pytest.mark.parametrize("kind", ["scribble", "blob", "grid"])
def test_the_starter_model_is_not_sure_of_junk(kind, random):
    found = [each for _ in range(30) for each in one_digit(not_a_digit(kind, random))]
    assert np.mean([digit.sure for digit in read(found, starter_network()).digits]) <= 0.2


@pytest.mark.parametrize("kind", [symbols.letter, symbols.face, symbols.sign])
def test_the_starter_model_doubts_letters_faces_and_signs(kind, random):
    found = [each for _ in range(60) for each in one_digit(draw(kind(random), 150, 12))]
    assert np.mean([digit.sure for digit in read(found, starter_network()).digits]) <= 0.15


@pytest.mark.parametrize("style", SLASHED_ZEROS)
def test_a_zero_with_a_long_slash_or_bar_is_a_zero(style, random):
    [digit] = read(one_digit(draw(write(style, random), 150, 9)), starter_network()).digits
    assert (digit.label, digit.sure) == ("0", True)


def test_a_reading_is_spelled_in_its_models_classes_and_ignores_the_finders_opinion():
    weights = (np.zeros((784, 3), np.float32), np.array([0, 1, 0], np.float32))
    model = Network((Flatten(), Dense(3, "softmax")), weights, classes=("♠", "♥", "♦"))
    reading = read(every_digit(np.hstack([SEVEN, SEVEN])), model)
    assert reading.text == "♥♥"
    assert [(digit.digit, digit.sure) for digit in reading.digits] == [(1, True)] * 2


def test_numbers_hold_the_signs_and_points_that_the_text_leaves_out():
    seven = to_mnist(SEVEN)
    places = [(0, "-"), (0, "."), (0, " "), (1, ""), (1, ",")]
    found = [Found(seven, row=row, prefix=prefix) for row, prefix in places]
    reading = read(found, starter_network())
    assert (reading.text, reading.numbers) == ("777\n77", ["-7.7", "7", "7,7"])
    assert repr(reading) == "Reading(['-7.7', '7', '7,7'])"


def test_the_starter_is_not_sure_when_the_finder_disagrees_or_is_unsure():
    def is_sure(opinion):
        found = Found(to_mnist(SEVEN), opinion=tuple(opinion))
        return read([found], starter_network()).digits[0].sure

    assert is_sure(np.eye(10)[7])
    assert not is_sure(np.eye(10)[1])
    assert not is_sure(np.eye(10)[7] / 2)
