"""The whole learner with a fraction of its effort, for tests that are not of how well it learns."""

from functools import partial

from cgan.learning import Learner, clone_tuning, distillation_tuning, number_tuning, tuning

HASTY = tuning.Tuning(
    clone=clone_tuning.CloneTuning(
        networks=clone_tuning.NetworksTuning(steps=15),
        kernel=clone_tuning.KernelTuning(steps=2),
        boundaries=clone_tuning.BoundaryTuning(steps=2),
        rules=clone_tuning.RulesTuning(chains=3, work=2000),
    ),
    numbers=number_tuning.NumberTuning(
        kriging=number_tuning.KrigingTuning(steps=3, early_factor=1),
        networks=number_tuning.RegressionNetworkTuning(steps=4),
    ),
    distillation=distillation_tuning.DistillationTuning(
        transfer=distillation_tuning.TransferTuning(cases=3000),
        tree=distillation_tuning.ShortTreeTuning(most_splits=60),
        network=distillation_tuning.SmallNetworkTuning(stages=2, steps=60, batch=128),
    ),
    cloning_gan=tuning.CloningGanTuning(candidates=(400, 800), shortlist=150),
    generators=tuning.GeneratorTuning(steps=2),
    realism=tuning.RealismTuning(steps=3),
    search=tuning.SearchTuning(boxes=2048, pool=100),
)
hasty_learner = partial(Learner, tuning=HASTY)
