from eyetoeye.api.base import StudyBase


class Exporting(StudyBase):
    pass
