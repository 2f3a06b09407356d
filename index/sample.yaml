- name: tide-report
  description: Write the harbour tide report
  body: Read the gauge at the pier.
- name: image-resize
  description: Resize and compress photos
- name: 회의록
  description: 회의 내용을 정리한다
