"""What the Snakefile runs, in the work folder: `summary`, or a job's key, threads and receipt."""

import logging
import os
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads; a job has only its declared threads

from seqcna.model import InputError, UsageError
from seqcna.support.stopping import stopped_by_signals
from seqcna.workflow.folder import WorkFolder

logging.basicConfig(format="seqcna: %(message)s")
logging.getLogger("seqcna").setLevel(logging.INFO)
work = WorkFolder(Path.cwd().parent)
try:
    with stopped_by_signals() as received:
        if sys.argv[1] == "summary":
            from seqcna.workflow.summary import summarise

            summarise(work)
        else:
            from seqcna.workflow.steps import run_job

            run_job(work, sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
except (InputError, UsageError, OSError) as error:
    sys.exit(f"seqcna: error: {error}")
sys.exit(128 + received[0] if received else 0)
