import type { RunSource } from "../source/source";

const KEPT = 8;

/** The latest photos, so that stepping by stage or changing a layer does not decode one again. */
export class PhotoCache {
  #photos = new Map<number, Promise<ImageBitmap>>();

  constructor(
    private readonly source: RunSource,
    private readonly hasPhoto: (index: number) => boolean | undefined,
  ) {}

  get(index: number): Promise<ImageBitmap> | undefined {
    if (!this.hasPhoto(index)) return undefined;
    const photo = this.#photos.get(index) ?? this.source.photo(index);
    photo.catch(() => this.#photos.delete(index));
    this.#photos.delete(index);
    this.#photos.set(index, photo);
    const [oldest] = this.#photos.keys();
    if (this.#photos.size > KEPT && oldest !== undefined) this.#photos.delete(oldest);
    return photo;
  }
}
