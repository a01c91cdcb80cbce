// Shapes Arabic and Latin text with font.ttf, and prints the glyphs and their positions.
#include <stdio.h>

void *hb_blob_create_from_file(const char *);
void *hb_face_create(void *blob, unsigned index);
void *hb_font_create(void *face);
void *hb_buffer_create(void);
void hb_buffer_clear_contents(void *buffer);
void hb_buffer_add_utf8(void *buffer, const char *, int, unsigned, int);
void hb_buffer_guess_segment_properties(void *buffer);
unsigned hb_buffer_get_length(void *buffer);
unsigned hb_buffer_serialize_glyphs(void *buffer, unsigned, unsigned, char *, unsigned, unsigned *,
                                    void *font, unsigned format, unsigned flags);
void hb_shape(void *font, void *buffer, const void *features, unsigned count);

enum { AS_TEXT = 0x54455854, WITH_EXTENTS = 8, ROUNDS = 500 };

static const char *const texts[] = {
    "السَّلَامُ عَلَيْكُمْ، هذه جملة قصيرة لاختبار تشكيل الحروف ١٢٣",
    "The office's affluent WAVE, naïve and déjà vu",
};

int main(void) {
  void *font = hb_font_create(hb_face_create(hb_blob_create_from_file("font.ttf"), 0));
  void *buffer = hb_buffer_create();
  for (int text = 0; text < 2; text++) {
    for (int round = 0; round < ROUNDS; round++) {
      hb_buffer_clear_contents(buffer);
      hb_buffer_add_utf8(buffer, texts[text], -1, 0, -1);
      hb_buffer_guess_segment_properties(buffer);
      hb_shape(font, buffer, NULL, 0);
    }
    char glyphs[1 << 14];
    hb_buffer_serialize_glyphs(buffer, 0, hb_buffer_get_length(buffer), glyphs, sizeof glyphs, NULL,
                               font, AS_TEXT, WITH_EXTENTS);
    puts(glyphs);
  }
}
