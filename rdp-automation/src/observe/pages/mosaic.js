// Puts a trace's pictures together from their tiles. trace/mosaic.rs has cut them up.

/* exported Mosaic */

class Mosaic {
  #tile;
  #sheetTiles;
  #sheets;
  #decoded = new Map();
  /** Each picture's size and tiles, by its name. */
  #pictures = new Map();

  constructor({ tile, sheet_tiles: sheetTiles, sheets, pictures }) {
    [this.#tile, this.#sheetTiles, this.#sheets] = [tile, sheetTiles, sheets];
    let before = [];
    for (const { name, width, height, runs } of pictures) {
      const tiles = new Uint32Array(Math.ceil(width / tile) * Math.ceil(height / tile));
      tiles.set(before.slice(0, tiles.length));
      for (const [position, ...numbers] of runs) tiles.set(numbers, position);
      this.#pictures.set(name, { width, height, tiles });
      before = tiles;
    }
  }

  has(name) {
    return this.#pictures.has(name);
  }

  #sheet(number) {
    if (!this.#decoded.has(number)) {
      const bytes = Uint8Array.from(atob(this.#sheets[number]), (character) => character.charCodeAt(0));
      this.#decoded.set(number, createImageBitmap(new Blob([bytes])));
    }
    return this.#decoded.get(number);
  }

  /** The picture on a new canvas. */
  async draw(name) {
    const { width, height, tiles } = this.#pictures.get(name);
    const canvas = Object.assign(document.createElement('canvas'), { width, height });
    const context = canvas.getContext('2d', { alpha: false });
    const side = this.#tile;
    const perSheet = this.#sheetTiles ** 2;
    const corner = (position, perRow) => [(position % perRow) * side, Math.floor(position / perRow) * side];
    for (const [position, number] of tiles.entries()) {
      const sheet = await this.#sheet(Math.floor(number / perSheet));
      const from = corner(number % perSheet, this.#sheetTiles);
      context.drawImage(sheet, ...from, side, side, ...corner(position, Math.ceil(width / side)), side, side);
    }
    return canvas;
  }
}
