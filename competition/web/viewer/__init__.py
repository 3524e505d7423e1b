"""Shows a student's file in a page, as inert text and pictures. `parts/viewer.html` draws the blocks."""
