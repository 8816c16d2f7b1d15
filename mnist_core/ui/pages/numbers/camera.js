// Shows the camera while its <video> is on the page, and takes photos at the camera's own size.
function startCamera() {
  let video, stream;
  return {
    async follow() {
      const wanted = document.querySelector(".camera video");
      if (wanted === (video ?? null)) return;
      stream?.getTracks().forEach((track) => track.stop());
      if (!(video = wanted)) return;
      try {
        const size = { width: { ideal: 4096 }, height: { ideal: 3072 }, facingMode: "environment" };
        const opened = await navigator.mediaDevices.getUserMedia({ video: size });
        if (video === wanted) wanted.srcObject = stream = opened;
        else opened.getTracks().forEach((track) => track.stop());
        document.body.classList.remove("no-camera");
      } catch {
        document.body.classList.add("no-camera");
      }
    },
    photo() {
      const frame = document.createElement("canvas");
      [frame.width, frame.height] = [video.videoWidth, video.videoHeight];
      frame.getContext("2d").drawImage(video, 0, 0);
      return new Promise((resolve) => frame.toBlob(resolve, "image/jpeg", 0.95));
    },
  };
}
