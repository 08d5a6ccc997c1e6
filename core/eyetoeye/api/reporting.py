from eyetoeye.api.base import StudyBase


class Reporting(StudyBase):
    pass
