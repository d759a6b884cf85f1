"""The report page's markup, style and scripts, which `report.page` joins into one file."""
