"""Files that people fetch. Each is made when it is asked for, from the asker's own desk."""

from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mnist_core.classroom import marking
from mnist_core.data.saving import dataset_bytes
from mnist_core.data.splitting import split
from mnist_core.errors import DigitLabError
from mnist_core.lab.hand_ins import handed_in_report
from mnist_core.runs import export, script
from mnist_core.runs.sweeps import spreads
from mnist_core.text import file_name
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.lessons.report import report
from mnist_core.ui.server.doors import door
from mnist_core.ui.site import PERSON_HEADER, Site

NO_SCRIPTS = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"

file_of = lru_cache(maxsize=2)(dataset_bytes)  # A whole class may fetch the same large one.


def attachment(title: str, suffix: str, content: str | bytes) -> Response:
    if isinstance(content, str):  # Without the mark, Excel misreads any letter outside ASCII.
        content = content.encode(
            "utf-8-sig" if suffix == ".csv" and not content.isascii() else "utf-8"
        )
    disposition = f"attachment; filename*=utf-8''{quote(file_name(title, suffix))}"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type="application/octet-stream")


def run_file(visit: Visit, request: Request) -> Response:
    desk = visit.desk
    run = desk.run(request.path_params["run"])
    record = run.record
    match request.path_params["kind"]:
        case "script":
            return attachment(run.title, ".py", script.keras_script(record))
        case "notebook":
            return attachment(run.title, ".ipynb", script.notebook(record))
        case "model":
            return attachment(run.title, ".keras", desk.keras_file(run.id))
        case "history":
            return attachment(run.title, ".csv", export.history_csv(record))
        case "curves":
            return attachment(run.title, ".png", export.curves_png(record, run.title))
        case "data":
            return attachment(
                record.data.name, ".npz", file_of(desk.datasets.as_trained_on(record.data))
            )
        case _:
            raise DigitLabError("There is no such download.")


def runs_file(visit: Visit, request: Request) -> Response:
    return attachment("runs", ".csv", export.runs_csv(visit.desk.store.runs()))


def sweep_file(visit: Visit, request: Request) -> Response:
    sweep = visit.desk.experiments.get(request.path_params["sweep"])
    results = spreads(visit.desk.results.summaries(sweep))
    return attachment(sweep.title, ".png", export.sweep_png(results, sweep.title))


def data_file(visit: Visit, request: Request) -> Response:
    name, datasets = request.query_params.get("name", ""), visit.desk.datasets
    collection = datasets.collection(name)
    data = (
        split(name, collection.classes, collection.examples())
        if collection
        else datasets.load(name)
    )
    return attachment(name, ".npz", file_of(data))


def report_file(visit: Visit, request: Request) -> Response:
    content = report(visit.desk, request.query_params.getlist("parts"))
    return attachment(f"report {visit.desk.coursework.now.name}", ".html", content)


def handed_in_file(visit: Visit, request: Request) -> Response:
    desk = visit.own_classroom.desk_of(request.path_params["person"])
    content = handed_in_report(desk, request.path_params["number"])
    headers = {"Content-Security-Policy": NO_SCRIPTS, "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type="text/html")


def gradebook_file(visit: Visit, request: Request) -> Response:
    return attachment("gradebook", ".csv", marking.gradebook(visit.own_classroom))


def reports_file(visit: Visit, request: Request) -> Response:
    return attachment("reports", ".zip", marking.all_reports(visit.own_classroom))


FILES = {
    "run/{run}/{kind}": run_file,
    "runs": runs_file,
    "sweep/{sweep}": sweep_file,
    "data": data_file,
    "report": report_file,
    "handed-in/{person}/{number:int}": handed_in_file,
    "gradebook": gradebook_file,
    "reports": reports_file,
}


def download_routes(site: Site) -> list[Route]:
    def route(path: str, make: Callable[[Visit, Request], Response]) -> Route:
        def serve(request: Request) -> Response:
            try:
                return make(Visit(site, request.headers[PERSON_HEADER]), request)
            except DigitLabError as problem:
                return door(str(problem), status=404)

        return Route(f"{site.base_path}/files/{path}", serve)

    return [route(path, make) for path, make in FILES.items()]
