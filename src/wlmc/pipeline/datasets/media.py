"""Images and texts. From the hub or from a folder, each becomes one `datasets.Dataset`."""

import zipfile
from pathlib import Path

import datasets
import pandas as pd
from PIL import Image

from wlmc.errors import InputError
from wlmc.pipeline.datasets.locating import one_file
from wlmc.pipeline.datasets.public import celeba_attributes


def hub_copy(folder: Path) -> datasets.Dataset:
    return datasets.load_from_disk(folder / "dataset")


def civil_comments(folder: Path) -> datasets.Dataset:
    file = one_file(folder, "all_data_with_identities.csv", "*.csv", "*.csv.gz")
    # A comment that reads "NA" or "null" is still a comment.
    table = pd.read_csv(
        file, dtype={"comment_text": str}, keep_default_na=False, na_values="", low_memory=False
    )
    return datasets.Dataset.from_pandas(table.fillna({"comment_text": ""}), preserve_index=False)


def celeba(folder: Path) -> datasets.Dataset:
    """The official layout, with the images in their zip archive or unpacked."""
    attributes = celeba_attributes(folder)
    names = ("img_align_celeba", "img_align_celeba.zip")
    found = one_file(folder, *names, *(f"Img/{name}" for name in names))
    images: list[dict[str, object]] = []
    try:
        pictures = found if found.is_dir() else zipfile.Path(found, "img_align_celeba/")
        for name in attributes.index:
            images.append({"path": name, "bytes": (pictures / name).read_bytes()})
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        cause = f"cannot give {attributes.index[len(images)]} ({error}). Fetch the images again"
        raise InputError(
            str(found), f"{cause}, or take its line out of list_attr_celeba.txt"
        ) from None
    table = datasets.Dataset.from_dict({"image": images, **attributes.to_dict("list")})
    return table.cast_column("image", datasets.Image())


def check_images(images: datasets.Dataset) -> None:
    """Decode every image now, and not hours into a later job."""
    for row, stored in enumerate(images.cast_column("input", datasets.Image(decode=False))):
        try:
            datasets.Image().decode_example(stored["input"])
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            name = stored["input"]["path"] or f"image {row}"
            raise InputError(name, f"is unreadable ({error}). Fetch the images again") from None
