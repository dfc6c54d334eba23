"""The tab in Hermes's dashboard. Its page is in `app/web/`."""
