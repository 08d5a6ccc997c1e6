from eyetoeye.api.base import StudyBase


class Generating(StudyBase):
    pass
