"""The one web page. The HTML report embeds its data, and the dashboard's tab fetches it."""
