"""Open a build's data before any notebook runs, so that a fault stops no training half-way."""

from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.measured import DATA, load_crops
from radarxai.runs.workers import connect
from radarxai.settings import Settings
from radarxai.training.devices import checked_device


def check_data(settings: Settings, needs: set[str]) -> list[str]:
    """Open each file that was given, and see that it meets the `needs`. Returns what was found."""
    found = [f"{settings.profile} profile, on {checked_device(settings.device)}"]
    if settings.scheduler:
        with connect(settings.scheduler) as client:
            found.append(f"{len(client.nthreads())} Dask workers")
    if settings.rod2021 or settings.record_weights or settings.concepts:
        study = ConceptStudy(settings)
        found += [f"{len(study.sequences):,} sequences ({study.stamp.data})", *study.data.notes]
        if settings.record_weights:
            found.append(f"a detector that reads {study.detector.design.frames} frames")
        if "concept sets" in needs:
            found.append(f"{len(study.concept_sets):,} concept examples")
        if "maps to cluster" in needs:
            found.append(f"{len(Discovery(study).examples('many')):,} maps to cluster")
    if settings.rdrd or "rdrd" in needs:
        found.append(f"{len(load_crops(settings)):,} crops ({DATA})")
    if settings.doppler_data:
        doppler = DopplerStudy(settings)
        found.append(f"{len(doppler.recordings):,} recordings ({doppler.stamp.data})")
        found += [f"dropped {line}" for line in doppler.recordings.dropped]
    return found
