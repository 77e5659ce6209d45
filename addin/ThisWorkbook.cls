' Keeps the cell functions fresh: they depend on sheets that their arguments do not name, so Excel cannot know to.
Option Explicit

Private WithEvents Host As Application

Private Sub Workbook_Open()
    Set Host = Application
    FpaWizard.DescribeFunctions
End Sub

Private Sub Host_WorkbookActivate(ByVal Wb As Workbook)
    FpaWizard.DescribeFunctions
End Sub

' The command may have retrained the workbook while it was closed.
Private Sub Host_WorkbookOpen(ByVal Wb As Workbook)
    Dim wasSaved As Boolean
    On Error Resume Next
    If FindSheet(Wb, MODEL_SHEET) Is Nothing Then Exit Sub
    wasSaved = Wb.Saved
    Recalculate Wb
    Wb.Saved = wasSaved
End Sub

Private Sub Host_SheetChange(ByVal Sh As Object, ByVal Target As Range)
    If Sh.Name = SETTINGS_SHEET Then Recalculate Sh.Parent
End Sub
