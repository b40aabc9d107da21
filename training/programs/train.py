"""From the data to the files that the parser loads."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from tertulia.parser.smcalflow.model import VOCABULARY
from tertulia.parser.smcalflow.utterance import MAX_PIECES
from tertulia.parser.wordpieces import WordPieces
from training.programs import corpus, minilm
from training.programs.calibration import calibrate
from training.programs.corpus import Turn
from training.programs.export import export
from training.programs.fit import Lessons, fit
from training.programs.network import ENCODER_LAYERS, Network

# A user's examples are repeated until there are about this many.
OWN_TURNS = 600

log = logging.getLogger(__name__)


def train(data: Path, folder: Path, minutes: float, own: Sequence[Turn] = ()) -> None:
    pieces, dev = WordPieces(folder), corpus.held_out(data, "dev")
    repeats = max(1, min(30, OWN_TURNS // max(1, len(own))))
    lessons = Lessons([*corpus.training_turns(data), *list(own) * repeats], pieces)
    net = Network(lessons.vocabulary)
    net.load_state_dict(minilm.encoder_state(ENCODER_LAYERS, MAX_PIECES), strict=False)
    checkpoint = folder / "programs.pt"
    fit(net, lessons, dev, pieces, time.time() + 60 * minutes, checkpoint)
    net.load_state_dict(torch.load(checkpoint))
    lessons.vocabulary.save(folder / VOCABULARY)
    export(net, folder)
    log.info("exact match on dev, as exported: %.1f%%", 100 * calibrate(folder, dev))
    checkpoint.unlink()
