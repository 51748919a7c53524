"""What all the tests share."""

# It needs Chromium, so `tox -e browser` asks for it by name.
collect_ignore = ["output/writers/test_html_in_browser.py"]
