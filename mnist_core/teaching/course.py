"""The lessons, in order."""

from mnist_core.teaching import lessons_convolutions, lessons_networks, lessons_overfitting

PARTS = {
    "What a network is": lessons_networks.LESSONS,
    "Overfitting and its cures": lessons_overfitting.LESSONS,
    "Convolutions, data and bias": lessons_convolutions.LESSONS,
}
LESSONS = {lesson.key: lesson for lessons in PARTS.values() for lesson in lessons}
NUMBERS = {key: number for number, key in enumerate(LESSONS, start=1)}
