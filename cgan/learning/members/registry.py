"""The members of every clone."""

from cgan.learning.members.grades import GradesMember
from cgan.learning.members.kernel import KernelMember
from cgan.learning.members.member import Member
from cgan.learning.members.networks import NetworksMember
from cgan.learning.members.regions import RegionsMember
from cgan.learning.members.rules import RulesMember

# They are built and fitted in this order, from one random generator, so a new one goes last.
# The first must be a `Guide` and apply to every job, as it stands in for those that sit out.
MEMBERS: tuple[type[Member], ...] = (
    NetworksMember,
    KernelMember,
    RulesMember,
    RegionsMember,
    GradesMember,
)
