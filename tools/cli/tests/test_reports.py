def test_a_report_is_saved_in_the_format_that_its_name_says(cli, scripted_api, tmp_path):
    scripted_api.answer = lambda *_: (200, b"day,kind\r\n")
    file = tmp_path / "march.CSV"

    saved = cli("reports", "statement", "Driver/d#1", file, "--to", "2030-03-31")
    again = cli("reports", "journal", file)

    assert (saved.exit_code, again.exit_code, file.read_bytes()) == (0, 2, b"day,kind\r\n")
    assert scripted_api.requests == [("GET", "/api/v1/drivers/d%231/statement?to=2030-03-31&format=csv", None)]
    assert file.stat().st_mode & 0o077 == 0


def test_a_download_that_breaks_off_leaves_the_earlier_file(cli, scripted_api, tmp_path, monkeypatch):
    def half_an_answer(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nday\r\n")

    monkeypatch.setattr(scripted_api.RequestHandlerClass, "do_GET", half_an_answer)
    file = tmp_path / "journal.csv"
    file.write_text("earlier")

    result = cli("reports", "journal", file, "--force")

    assert (result.exit_code, "broke off" in result.output) == (1, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("journal.csv", "earlier")]


def test_a_refusal_is_shown_and_saves_nothing(cli, scripted_api, tmp_path):
    scripted_api.answer = lambda *_: (403, {"errors": [{"code": "FORBIDDEN", "message": "Not for support"}]})

    result = cli("reports", "tds", tmp_path / "tds.xlsx")

    assert (result.exit_code, "Not for support" in result.output, list(tmp_path.iterdir())) == (1, True, [])


def test_closing_asks_first(cli, scripted_api):
    closed = {"through": "2030-03-31", "closed_by": "finance", "closed_at": "2030-04-02T05:00:00Z", "debit_paise": 150}
    scripted_api.answer = lambda *_: (200, {"data": closed})

    declined, agreed = (cli("periods", "close", "2030-03-31", input=answer) for answer in ("n\n", "y\n"))

    assert (declined.exit_code, "₹1.50" in agreed.output) == (1, True)
    assert scripted_api.requests == [("POST", "/api/v1/periods/close", {"through": "2030-03-31"})]
