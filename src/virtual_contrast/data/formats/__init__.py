"""File formats. The rest of the library reaches them through `data.image_files`."""
