import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { photoSets } from "../api/client";
import type { Watch } from "../api/transport";
import { useAction } from "../api/useAction";
import { FileList, ManyDrop, useObstacle } from "../collections/ManyFiles";
import { Examples } from "../start/Examples";
import { Toggle } from "../ui/fields";
import { photoSetAddress, useTitle } from "../ui/navigation";
import { Form, Submit } from "../ui/Submit";
import { usePhotoIntake } from "./intake";

const LEAST_PHOTOS = 2;

export function NewPhotoSetPage() {
  const intake = usePhotoIntake();
  const [files, onFiles] = useState<File[]>([]);
  const [sameCamera, setSameCamera] = useState(false);
  const obstacle = useObstacle(intake, files, LEAST_PHOTOS);
  const { route } = useLocation();
  const action = useAction();
  const submit = async (watch: Watch) =>
    route(photoSetAddress((await photoSets.submit({ files, same_camera: String(sameCamera) }, watch)).id));
  useTitle("Photos");
  return (
    <div class="page">
      <div class="intro">
        <h1>Match a whole set of photos</h1>
        <p>See which photos join, and get a database that COLMAP’s mapper runs on with no other step.</p>
      </div>
      <Form card onSubmit={() => action.run(submit)}>
        <ManyDrop large {...{ intake, files, onFiles }} />
        <FileList {...{ intake, files, onFiles }} />
        <div class="field">
          <Toggle label="Same camera" value={sameCamera} onChange={setSameCamera} />
          <small>Photos of one size share a camera, whatever their EXIF says. Use it for the frames of a video.</small>
        </div>
        <Submit action={action} missing={obstacle}>
          Match the photos
        </Submit>
      </Form>
      <Examples only="Photo set" />
    </div>
  );
}
