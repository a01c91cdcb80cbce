void call_a(int), call_b(int);

int main(void) {
  call_a(1);
  call_b(2);
  call_a(1);
}
