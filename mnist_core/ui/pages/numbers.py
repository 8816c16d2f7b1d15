"""Whole numbers: written on a wide canvas, or found in a picture."""

import threading
from html import escape
from urllib.parse import urlsplit

import streamlit as st
from PIL import Image
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mnist_core.reading.reader import Found, every_digit, in_picture, read
from mnist_core.ui import widgets
from mnist_core.ui.views import images
from mnist_core.ui.views.text import notice
from mnist_core.ui.visit import Visit, then_refresh

WIDTH, HEIGHT, PEN = 720, 200, 9
MOST_CARDS = 40
ONE_PICTURE_AT_A_TIME = threading.Lock()  # A large one takes hundreds of megabytes to decode.


def page(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title("Read a whole number")
        with st.container(width=320):
            model = widgets.pick_model(visit, "Answering")
    section = widgets.sections("Write it", "Upload a picture", "Use the camera", key="source")
    if section == "Write it":
        writing(visit, model)
    else:
        picture(visit, model, from_camera=section == "Use the camera")


@st.fragment
def writing(visit: Visit, model: str) -> None:
    with st.container(horizontal=True, gap="medium", key="writing"):
        with st.container(width=WIDTH):
            ink = widgets.drawing_pad("number", WIDTH, HEIGHT, PEN)
            widgets.clear_button("number")
        beside = st.container(key="result")
    if ink is None or not ink.any():
        with beside:
            widgets.say("Write a few digits, with a little space between them.", "note quiet")
    else:
        show_reading(visit, model, images.preview(Image.fromarray(ink)), every_digit(ink), beside)


def picture(visit: Visit, model: str, from_camera: bool) -> None:
    key = f"picture_{st.session_state.setdefault('pictures_read', 0)}"
    here = urlsplit(st.context.url or "")
    file, beside = None, None
    if not from_camera:
        file = st.file_uploader(
            "A photo, scan or drawing of handwritten digits. It is read, and not kept.", key=key
        )
    elif here.scheme == "https" or here.hostname in ("localhost", "127.0.0.1"):
        camera, beside = st.columns(2, gap="large")
        file = camera.camera_input("Hold the digits up to the camera.", key=f"{key}_camera")
    else:
        st.html(
            notice(
                "Browsers allow the camera only on secure addresses. Choose Upload a picture: on "
                "a phone, that can take a photo too."
            )
        )
    if file:
        with then_refresh(visit), ONE_PICTURE_AT_A_TIME:
            st.session_state.picture = None
            upright, found = in_picture(take(file))
            st.session_state.picture = images.preview(upright), found
    if st.session_state.get("picture"):
        preview, found = st.session_state.picture
        show_reading(visit, model, preview, found, beside or st.container())


def take(file: UploadedFile) -> bytes:
    """The upload's bytes. Streamlit would hold on to them until the tab closes."""
    st.session_state.pictures_read += 1
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return file.getvalue()


def show_reading(
    visit: Visit, model: str, preview: str, found: list[Found], place: DeltaGenerator
) -> None:
    reading = read(found, visit.desk.network(model))
    with place:
        with st.container(key="answer"):
            st.html(f'<div class="number">{escape(reading.text)}</div>')
        if not found:
            st.html(
                notice(
                    "No digit found. Dark ink on plain paper, seen from straight above, works best."
                )
            )
        st.html(images.boxed(preview, reading.digits))
    st.html(images.cards(images.digit_card(digit) for digit in reading.digits[:MOST_CARDS]))
    if len(found) > MOST_CARDS:
        widgets.say(f"These are the first {MOST_CARDS} of {len(found)} digits.", "note quiet")
