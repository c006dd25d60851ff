// A sample street front, drawn here so that no one's photograph is needed.

import { fileOf } from "../blobs.js";
import { h } from "../dom.js";

const [WIDTH, HEIGHT] = [420, 600];
const [SKY, ROOF, FLOOR, FLOORS, BAYS] = [44, 72, 76, 5, 5];
const STREET = SKY + ROOF + FLOOR * FLOORS;

export function drawnFacade() {
  const canvas = h("canvas", { width: WIDTH, height: HEIGHT });
  const pen = canvas.getContext("2d");
  let seed = 7;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const block = (x, y, width, height, top, bottom = top) => {
    pen.fillStyle = pen.createLinearGradient(0, y, 0, y + height);
    pen.fillStyle.addColorStop(0, top);
    pen.fillStyle.addColorStop(1, bottom);
    pen.fillRect(x, y, width, height);
  };
  const casement = (x, y, width, height) => {
    block(x - 4, y - 4, width + 8, height + 4, "#e4dcc9", "#d8ceb8");
    block(x, y, width, height, `hsl(210 14% ${18 + 22 * random()}%)`, "#1d2126");
    if (random() < 0.4) block(x + 3, y + 5, width / 3, height - 5, "#b9b6adb0");
    block(x + width / 2 - 1, y, 2, height, "#c9c8c2");
    for (const share of [0.28, 0.6]) block(x, y + height * share, width, 1, "#bdbcb6");
    block(x, y, width, 5, "#000a", "#0000");
  };
  const railing = (x, y, width) => {
    pen.strokeStyle = "#17181b";
    for (let along = x + 3; along < x + width; along += 6) {
      pen.strokeRect(along - 3, y, 3, 17);
      pen.beginPath();
      pen.arc(along, y + 6 + 5 * random(), 3, 0, 7);
      pen.stroke();
    }
    block(x - 2, y + 17, width + 4, 3, "#e6decb");
    block(x - 2, y + 20, width + 4, 6, "#0007", "#0000");
  };

  block(0, 0, WIDTH, SKY, "#8fb8e6", "#c6dcf2");
  block(0, SKY, WIDTH, ROOF, "#737c88", "#454c58");
  for (let x = 0; x < WIDTH; x += 12) block(x, SKY, 1, ROOF, "#0003");
  block(0, SKY + ROOF, WIDTH, HEIGHT, "#dcd0b6", "#b9ac92");
  for (let y = SKY + ROOF; y < STREET; y += FLOOR / 6) block(0, y, WIDTH, 1, "#00000016");
  block(0, SKY + ROOF, WIDTH, 9, "#0008", "#0000");
  const bays = Array.from({ length: BAYS }, (_, bay) => ((bay + 0.5) * WIDTH) / BAYS - 17);
  for (const x of bays) casement(x + 4, SKY + 30, 26, 36);
  for (let floor = 0; floor < FLOORS; floor++) {
    const y = SKY + ROOF + floor * FLOOR + 16;
    for (const x of bays) casement(x, y, 34, 54);
    if (floor % 3 === 0) railing(0, y + 38, WIDTH);
    else for (const x of bays) railing(x - 3, y + 38, 42);
  }
  for (const [x, hue] of [
    [0, 355],
    [250, 160],
  ]) {
    block(x, STREET + 6, 170, HEIGHT, `hsl(${hue} 45% 22%)`);
    for (const pane of [8, 62, 116]) block(x + pane, STREET + 32, 46, 62, "#15171a", "#3b3833");
    for (let item = 0; item < 40; item++) {
      block(
        x + 10 + 145 * random(),
        STREET + 50 + 36 * random(),
        5,
        8,
        `hsl(${360 * random()} 35% 55% / 0.6)`,
      );
    }
    pen.font = "15px serif";
    pen.fillStyle = "#e8d9a8";
    pen.fillText(x ? "LIBRAIRIE" : "BOULANGERIE", x + 32, STREET + 25);
  }
  block(184, STREET + 14, 52, HEIGHT, "#2a1d14", "#402d1e");
  for (const x of [189, 212])
    for (const y of [22, 62]) block(x, STREET + y, 19, 34, "#4e3826", "#2f2116");

  const image = pen.getImageData(0, 0, WIDTH, HEIGHT);
  for (let index = 0; index < image.data.length; index += 4) {
    const grain = 12 * (random() - 0.5);
    for (const channel of [0, 1, 2]) image.data[index + channel] += grain;
  }
  pen.putImageData(image, 0, 0);
  return fileOf(canvas, "facade.png");
}
