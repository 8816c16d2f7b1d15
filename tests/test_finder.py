import re
from dataclasses import replace
from itertools import pairwise
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from harness.photos import CLUTTER, SCENES, clutter, page_of_points, photograph, two_rows, written
from harness.samples import any_sum, number, numbers_in, with_marks
from mnist_core import DigitLabError, predict
from mnist_core.data.built_in import mnist
from mnist_core.images.contrast import as_shades
from mnist_core.images.framing import crop_to_ink, to_mnist
from mnist_core.images.pieces import Box
from mnist_core.images.strokes import draw_on
from mnist_core.network.finder import FINDER_FILE, SYMBOLS, look_at
from mnist_core.network.network import starter_network
from mnist_core.reading import brackets, layout, reader, search, signs, voting
from mnist_core.reading.reader import every_digit, in_picture, one_digit, read
from recipes.finder.cursive import CURSIVE
from recipes.strokes import draw, scaled
from recipes.styles import STYLES, write


def strokes(digit, style=0):
    return write(STYLES[digit][style], np.random.default_rng(1))


def text(found):
    return read(found, starter_network()).text


def test_the_finder_is_small():
    assert FINDER_FILE.stat().st_size < 2_000_000


def test_strokes_of_one_digit_stay_together_and_leaning_digits_apart(random):
    lean = np.array([[1, 0], [-0.45, 1]])
    digits = [strokes(5, 2), strokes(4, 4), strokes(1, 5), strokes(7, 1), strokes(8, 1)]
    found = every_digit(
        number([draw([s @ lean for s in d], 120, 7) for d in digits], random, False)
    )
    assert text(found) == "54178"
    assert any(left.box[2] > right.box[0] for left, right in pairwise(found))


def test_an_eight_of_two_separate_rings_is_one_digit():
    ink = np.zeros((280, 280), np.uint8)
    for centre in ((140, 80), (140, 191)):
        cv2.circle(ink, centre, 48, 255, 8)
    assert predict(ink).text == "8"


def test_touching_digits_are_cut_apart(random):
    assert (
        text(every_digit(number([draw(strokes(d), 120, 8) for d in (3, 0)], random, True))) == "30"
    )


@pytest.mark.parametrize("scene", SCENES)
def test_photos_are_read_in_order_and_empty_pages_are_empty(scene, random):
    assert predict(photograph(written("2058/937", random), scene, random)).text == "2058\n937"
    assert predict(photograph(written("6", random), scene, random)).text == "6"
    assert predict(photograph(np.zeros((300, 400), np.uint8), scene, random)).text == ""


def test_a_ring_round_a_digit_and_a_coin_beside_it_are_not_read(random):
    ink = np.pad(written("5", random), ((100, 100), (100, 400)))
    cv2.circle(ink, (165, 185), 110, 255, 6)
    cv2.circle(ink, (480, 200), 70, 255, -1)
    assert predict(photograph(ink, "plain", random)).text == "5"


def test_the_straight_bars_of_a_closely_cropped_digit_are_not_ruling():
    two = np.array([[[1, 25], [5, 1], [148, 1], [148, 40], [1, 160], [1, 198], [148, 198]]])
    assert predict(cv2.polylines(np.full((200, 150), 255, np.uint8), two, False, 0, 5)).text == "2"


@pytest.mark.parametrize("digits", ["10", "17", "41"])
def test_a_bare_one_at_the_edge_of_a_tight_crop_is_no_margin(digits, random):
    assert predict(255 - crop_to_ink(written(digits, random, 60, 4))).text == digits


def test_a_strip_of_desk_at_the_edge_of_a_small_picture_is_no_one(random):
    page = np.pad(255 - written("23", random, 24, 2), 14, constant_values=255)
    assert predict(np.pad(page, ((5, 6), (5, 12)), constant_values=90)).text == "23"


@pytest.mark.parametrize("digit", CURSIVE)
def test_most_joined_up_forms_of_each_digit_are_read(digit, random):
    inks = [draw(write(style, random), 60, 4) for style in CURSIVE[digit]]
    rows = [number([draw(strokes(3), 60, 4), ink], random, False) for ink in inks]
    assert np.mean([predict(255 - row).text == f"3{digit}" for row in rows]) > 0.6


def test_fat_digits_that_stand_apart_on_the_canvas_are_neither_dropped_nor_split(random):
    scans = mnist().held_out(1500).images
    fattest = scans[np.argsort(scans.sum(axis=(1, 2)))[-60:]]
    for five in np.split(fattest, 12):
        ink = number([cv2.resize(image, None, fx=5, fy=5) for image in five], random, False)
        assert len(every_digit(ink)) == 5


def test_an_image_from_mnist_is_read_as_it_is():
    for image in mnist().held_out(50).images:
        for picture in (image, 255 - image):
            assert np.array_equal(predict(picture).digits[0].image, image)


def test_a_fat_pen_does_not_turn_the_holes_into_the_ink():
    assert predict(255 - np.pad(draw(strokes(8), 80, 18), 80)).text == "8"


@pytest.mark.parametrize("written_as", ["3.14", "-5", "2,75", "12 40", "-0.5 -38", "1 2.6", "-.5"])
def test_points_signs_and_gaps_are_read_on_the_canvas_and_in_a_photo(written_as, random):
    ink = with_marks(written_as, lambda digit: strokes(int(digit)), random)
    assert read(every_digit(ink), starter_network()).numbers == written_as.split()
    assert predict(photograph(ink, "shadow", random)).numbers == written_as.split()


@pytest.mark.parametrize("written_as", ["2+3=5", "3/4", "12:30", "6×7"])
def test_other_signs_separate_numbers_and_are_no_digits(written_as, random):
    ink = with_marks(written_as, lambda digit: strokes(int(digit)), random)
    numbers = re.findall(r"\d+", written_as)
    assert read(every_digit(ink), starter_network()).numbers == numbers
    assert predict(photograph(ink, "shadow", random)).numbers == numbers


def in_a_row(text, random):
    return with_marks(text, lambda digit: strokes(int(digit)), random)


def page_with(*marks):
    """A 4 and a 7 from y = 70 to 190, and marks given as their points, pen and strength."""
    ink = np.zeros((300, 560), np.uint8)
    for digit, left in ((4, 170), (7, 340)):
        draw_on(ink, [each + np.array([left, 70]) for each in scaled(strokes(digit), 120)], 9)
    for points, pen, strength in marks:
        mark = draw_on(np.zeros_like(ink), [np.array(points, float)], pen)
        ink = np.maximum(ink, (mark * strength).astype(np.uint8))
    return 255 - ink


POINT, MINUS = ([(305, 186)], 11, 1), ([(90, 130), (145, 130)], 9, 1)


def test_a_sign_has_a_box_and_says_which_digit_it_comes_before():
    reading = predict(page_with(MINUS, POINT))
    assert reading.numbers == ["-4.7"]
    described = [(sign.label, sign.sure, sign.row, sign.before) for sign in reading.signs]
    assert described == [("-", True, 0, 0), (".", True, 0, 1)]
    boxes = np.array([sign.box for sign in reading.signs]) * (560, 300, 560, 300)
    assert np.allclose(boxes, [(85, 125, 150, 135), (299, 180, 311, 192)], atol=10)


@pytest.mark.parametrize(
    "mark",
    [
        pytest.param(([(305, 186)], 13, 0.35), id="a pale speck"),
        pytest.param(([(60, 130), (115, 130)], 7, 0.3), id="a pale scrap of ruling"),
        pytest.param(([(305, 186)], 3, 1), id="a speck much finer than the pen"),
        pytest.param(([(60, 186)], 11, 1), id="a dot far before the number"),
        pytest.param(([(90, 192), (145, 192)], 9, 1), id="a line on the baseline"),
        pytest.param(([(312, 214), (304, 244)], 9, 1), id="a stroke from the row below"),
    ],
)
def test_a_stray_mark_is_no_sign(mark):
    reading = predict(page_with(mark))
    assert (reading.numbers, reading.signs) == (["47"], ())


def test_a_dot_that_the_side_of_the_picture_cuts_is_no_point():
    assert predict(page_with(([(150, 186)], 13, 1))[:, 148:]).numbers == ["47"]


def test_a_digits_own_stroke_is_no_point():
    shades = as_shades(page_with())
    seven = voting.Symbol.whole(Box.of(255 - page_with()[:, 300:]).moved(300, 0))
    x, y = scaled(strokes(7), 120)[-1][-1] + (340, 70)
    foot = voting.Symbol(x, y, 14, 14, 1, 0.85, np.eye(len(SYMBOLS))[SYMBOLS.index(".")])
    assert signs.examined(foot, seven, 120, shades) is None


def test_a_minus_on_a_sloping_row_may_be_level_with_the_digit_before_it():
    before, digit = (
        voting.Symbol.whole(Box(x, y, x + 60, y + 100)) for x, y in ((0, 40), (200, 0))
    )
    minus = voting.Symbol(130, 100, 50, 10, 1, 1, np.eye(14)[SYMBOLS.index("-")])
    assert signs.is_placed(minus, digit, before, 100)


def test_a_low_dash_is_a_doubted_minus():
    reading = predict(page_with(([(90, 168), (145, 168)], 9, 1)))
    assert repr(reading) == "Reading(['-47'], not sure)"
    assert all(digit.sure for digit in reading.digits)


def test_most_sums_with_brackets_and_slashes_are_read(random):
    on_the_canvas, in_a_photo = [], []
    for written_as in (any_sum(random) for _ in range(20)):
        ink, numbers = in_a_row(written_as, random), numbers_in(written_as)
        on_the_canvas.append(read(every_digit(ink), starter_network()).numbers == numbers)
        in_a_photo.append(predict(photograph(ink, "shadow", random)).numbers == numbers)
    assert min(np.mean(on_the_canvas), np.mean(in_a_photo)) >= 0.8


@pytest.mark.parametrize("written_as", ["(2+6)/4", "9×1-(3+5)", "[14+2]×3", "56/7×9"])
def test_brackets_and_slashes_are_no_digits(written_as, random):
    assert predict(255 - in_a_row(written_as, random)).numbers == numbers_in(written_as)


def test_the_ones_of_a_slanted_hand_are_no_slashes(random):
    lean = np.array([[1, 0], [-0.45, 1]])
    ink = with_marks("213+415", lambda digit: [s @ lean for s in strokes(int(digit))], random)
    assert read(every_digit(ink), starter_network()).numbers == ["213", "415"]


@pytest.mark.parametrize("written_as", ["24 18", "2+13", "21+3", "2+31.5"])
def test_a_leaning_one_beside_a_gap_or_a_sign_is_no_slash(written_as, random):
    one = [np.array([[42.0, 0], [0, 100]])]
    ink = with_marks(written_as, lambda digit: one if digit == "1" else strokes(int(digit)), random)
    assert read(every_digit(ink), starter_network()).numbers == re.findall(r"[\d.]+", written_as)


def test_a_stroke_that_may_be_a_one_or_a_slash_is_doubted():
    ink = np.zeros((300, 1080), np.uint8)
    for shape, left in (
        (strokes(8), 50),
        ([np.array([[42.0, 0], [0, 100]])], 145),
        (strokes(0), 220),
    ):
        draw_on(ink, [each + np.array([left, 70]) for each in scaled(shape, 120)], 13)
    digits = read(every_digit(ink), starter_network()).digits
    assert [(each.label, each.sure) for each in digits] == [("8", True), ("1", False), ("0", True)]


def test_a_narrow_three_after_a_minus_is_no_bracket():
    seven, three = (
        voting.Symbol(x, 0, 20, 100, 1, 1, np.eye(14)[n]) for x, n in ((0, 7), (150, 3))
    )
    minus = voting.Symbol(80, 0, 50, 10, 1, 1, np.eye(14)[SYMBOLS.index("-")])
    curves = {seven: brackets.Curve(0, 0, 0.1), three: brackets.Curve(0.2, 0.2, 0.02)}
    assert brackets.brackets_among(curves, [minus]) == set()


def test_a_curved_one_with_no_partner_is_no_bracket(random):
    one = write("60,0 44,50 60,100", random)
    ink = with_marks("120", lambda digit: one if digit == "1" else strokes(int(digit)), random)
    assert len(every_digit(ink)) == 3


@pytest.mark.parametrize("kind", ["small", "pale"])
def test_digits_that_are_left_out_bring_a_warning(kind, random):
    pages = [two_rows(kind, random) for _ in range(10)]
    readings = [(predict(photograph(ink, "plain", random)), text) for ink, text in pages]
    warned = [reading.has_unread_writing for reading, text in readings if reading.text != text]
    assert np.mean(warned) >= 0.6


@pytest.mark.parametrize("scene", SCENES)
def test_a_picture_that_is_all_read_brings_no_warning(scene, random):
    assert not predict(photograph(in_a_row("(2.5+8)/4", random), scene, random)).has_unread_writing


def test_a_face_is_no_sure_zero():
    ink = np.zeros((300, 400), np.uint8)
    cv2.circle(ink, (200, 150), 90, 255, 13)
    cv2.ellipse(ink, (200, 160), (48, 44), 0, 20, 160, 255, 13)
    for x in (168, 232):
        cv2.line(ink, (x, 116), (x, 128), 255, 13)
    for reading in (read(every_digit(ink), starter_network()), predict(255 - ink)):
        assert not any(digit.sure for digit in reading.digits)


def test_the_lines_of_a_form_are_no_ones(random):
    ink = np.pad(written("4172", random), 60)
    for left in range(66, 500, 132):
        cv2.rectangle(ink, (left - 14, 55), (left + 118, 240), 255, 5)
    assert predict(photograph(ink, "plain", random)).text == "4172"


def test_a_persons_own_model_gets_each_digit_without_the_ruling_or_its_neighbours(random):
    ink = number([draw(strokes(digit), 120, 8) for digit in (2, 0, 5, 8)], random, False)
    _, found = in_picture(photograph(ink, "squared", random))
    assert read(found, replace(starter_network(), calibrated=False)).text == "2058"


def test_boxes_are_where_the_digits_are():
    ink = np.zeros((300, 1080), np.uint8)
    seven = draw(strokes(7), 120, 13)
    ink[100 : 100 + seven.shape[0], 700 : 700 + seven.shape[1]] = seven
    for [found] in (every_digit(ink), in_picture(255 - ink)[1]):
        assert np.allclose(found.box, one_digit(ink)[0].box, atol=0.04)


def test_small_writing_in_a_large_photo_gets_a_closer_look(random):
    ink = np.pad(written("4096", random, 26, 2), ((900, 300), (400, 1100)))
    assert predict(photograph(ink, "plain", random)).text == "4096"


def test_small_rows_all_over_a_sheet_are_found_and_gain_no_minus_signs(random):
    sheet = np.zeros((3508, 2480), np.uint8)
    for corner in ((150, 150), (1700, 900), (3300, 1900)):
        ink = written("75608192", random, 56, 4)
        sheet[corner[0] :, corner[1] :][: len(ink), : ink.shape[1]] = ink
    assert predict(255 - sheet).numbers == ["75608192"] * 3


def test_printed_words_beside_a_number_are_not_read(random):
    page = Image.fromarray(np.pad(written("365", random), ((160, 40), (40, 300))))
    ImageDraw.Draw(page).text((30, 30), "Number of days", 255, ImageFont.load_default(80))
    assert predict(photograph(np.asarray(page), "plain", random)).text == "365"


def test_a_printed_letter_gives_no_sure_digit():
    page = Image.new("L", (1200, 500), 255)
    lines = "Dear parents,\nthe class visits the science\nmuseum on Tuesday."
    ImageDraw.Draw(page).text((40, 40), lines, 0, ImageFont.load_default(80), spacing=40)
    assert not any(digit.sure for digit in predict(page).digits)


@pytest.mark.parametrize("kind", ["noise", "blots", "squares"])
def test_clutter_gives_no_sure_digit(kind, random):
    assert not any(digit.sure for digit in predict(clutter(kind, (300, 400), random)).digits)


def test_too_many_digits_are_refused():
    with pytest.raises(DigitLabError, match="limit is 300 digits"):
        predict(np.tile(np.pad(draw(strokes(3), 24, 2), 4), (18, 18)))


@st.composite
def shapes(draw):
    """Up to four megapixels, from a square to a single line of pixels."""
    long = round(2 ** draw(st.floats(0, 15.99)))
    short = round(min(long, 4_000_000 // long) ** draw(st.floats(0, 1)))
    return draw(st.sampled_from([(long, short), (short, long)]))


@settings(max_examples=20, deadline=None)
@given(st.sampled_from(CLUTTER), shapes(), st.integers(0, 1000))
@example("tiny digits", (1500, 2000), 0)
@example("stripes", (65_535, 40), 0)
@example("rings", (40, 65_535), 0)
@example("noise", (65_535, 1), 0)
def test_the_work_on_any_picture_is_bounded(kind, shape, seed):
    picture = clutter(kind, shape, np.random.default_rng(seed))
    with (
        patch.object(search, "look_at", wraps=look_at) as looks,
        patch.object(reader, "to_mnist", wraps=to_mnist) as framings,
        patch.object(layout, "in_rows", wraps=layout.in_rows) as arrangements,
    ):
        try:
            in_picture(picture)
        except DigitLabError as refusal:
            assert "limit is 300 digits" in str(refusal)
    padded = [np.prod(np.ceil(np.divide(c.args[0].shape, 8)) * 8) for c in looks.call_args_list]
    assert sum(padded) < 3_600_000  # The finder's time, which is the same for every pixel.
    assert max(padded, default=0) < 1_500_000  # Its memory.
    assert framings.call_count <= 300
    assert arrangements.call_count <= 3
    assert all(len(call.args[0]) <= voting.MOST_SYMBOLS for call in arrangements.call_args_list)


def test_a_page_full_of_points_compares_each_only_with_its_neighbours(random):
    page = 255 - page_of_points(random)
    found = search.search_picture(page)
    with patch.object(voting, "overlap", wraps=voting.overlap) as comparisons:
        marks = signs.likely_marks(found.symbols)
        prefixes = [
            each for row in found.rows for each in signs.prefixes(row, marks, [], found.shades)
        ]
    assert len(prefixes) == 288
    assert sum(prefix.text == "." for prefix in prefixes) > 180
    assert comparisons.call_count < 100 * 288


def test_the_same_views_are_counted_only_once(random):
    counted = []

    def elect(views):
        counted.append(len(views))
        return voting.elect(views)

    with patch.object(search, "elect", elect):
        predict(255 - np.pad(written("3", random, 200, 10), 100))
    assert len(counted) == len(set(counted))


def test_a_photo_of_large_digits_needs_no_closer_look(random):
    photo = cv2.resize(photograph(written("2027", random), "shadow", random), (2000, 1500))
    with patch.object(search, "look_at", wraps=look_at) as looks:
        assert predict(photo).text == "2027"
    assert sum(call.args[0].size for call in looks.call_args_list) < 450_000


def test_one_clear_drawing_takes_little_work_but_small_writing_beside_it_is_looked_for(random):
    ink = np.pad(written("3", random, 200, 10), 100)
    with patch.object(search, "look_at", wraps=look_at) as looks:
        assert predict(255 - ink).text == "3"
    assert sum(call.args[0].size for call in looks.call_args_list) < 40_000
    small = written("4096", random, 75, 5)
    ink[-len(small) :, : small.shape[1]] = small
    assert predict(255 - ink).text == "3\n4096"


def test_a_full_canvas_takes_little_work(random):
    ink = with_marks("20275", lambda digit: strokes(int(digit)), random)
    with patch.object(search, "look_at", wraps=look_at) as looks:
        every_digit(ink)
    assert sum(call.args[0].size for call in looks.call_args_list) < 30_000


@given(st.lists(st.tuples(st.integers(0, 1079), st.integers(0, 299)), min_size=1, max_size=6))
def test_any_stroke_on_the_canvas_gives_boxes_inside_it(points):
    ink = draw_on(np.zeros((300, 1080), np.uint8), [np.array(points, float)], 13)
    assert all(0 <= edge <= 1 for found in every_digit(ink) for edge in found.box)
