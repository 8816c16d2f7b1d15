"""From a picture or a drawing to ink, digits, 28×28 images and an answer."""
