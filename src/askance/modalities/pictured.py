"""What images and arrays share: pages show them as small pictures."""

from typing import cast
from urllib.parse import quote

from askance.core.inputs import Inputs
from askance.core.reviews import Review, ReviewRow, Shown
from askance.modalities.domains.domain import Domain
from askance.modalities.domains.noise import PIXELS, SERIES
from askance.modalities.modality import Modality, ReviewRoom

# The first pictures are the likeliest to be enlarged. Later ones are smaller, so that more fit.
_FIRST_SIDE, _LATER_SIDE, _FIRST_PICTURES = 320, 160, 500


class Pictured(Modality):
    domains: tuple[Domain, ...] = PIXELS, SERIES
    can_show_two_classes = True

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        if room.for_pictures <= 0 or room.pictures >= room.most_pictures:
            return {"has_no_room": True}
        side = _FIRST_SIDE if room.pictures < _FIRST_PICTURES else _LATER_SIDE
        preview = self.preview(inputs, row, side=side)
        room.for_pictures -= len(preview.get("picture", ""))
        room.pictures += "picture" in preview
        return cast(Shown, preview)

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        if image_url is not None:
            joint = "" if image_url.endswith(("/", "=")) else "/"
            return {"image": image_url + joint + quote(row["id"])}
        if "picture" in row:
            return {"image": row["picture"]}
        return super().for_label_studio(row, review, image_url)
