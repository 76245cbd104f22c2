import { useService } from "../api/queries";
import type { Intake } from "../collections/ManyFiles";

export function usePhotoIntake(): Intake {
  const { suffixes, set_photos: most } = useService().limits;
  return {
    noun: "photo",
    hint: "Drop a folder of photos, or choose them",
    suffixes: suffixes.images,
    most,
    isDeep: true,
  };
}
