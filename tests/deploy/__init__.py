"""The image, the chart and the Compose file."""
