// A small library with state, so that a program can tell whether two copies of it are separate.
// It includes no header, and so compiles for every target.

#ifdef __cplusplus
extern "C" {
#endif

extern int step;
int count(void);
int measure(int corners);

#ifdef __cplusplus
}
#endif
