from eyetoeye.api.base import StudyBase


class Teamwork(StudyBase):
    pass
