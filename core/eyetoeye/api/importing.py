from eyetoeye.api.base import StudyBase


class Importing(StudyBase):
    pass
